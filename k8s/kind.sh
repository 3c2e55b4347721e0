#!/bin/sh
# Brings up kind, KFP and the standalone overlay, and runs `submit --check` and a tiny recipe there.
# It needs docker, kind, kubectl, and teachback with its kubeflow and s3 extras. With KEEP=1 it
# leaves the cluster. Docker needs 3 CPUs and 10 GiB of memory, or pods stay Pending.
# It has a kubeconfig of its own, so it cannot touch another cluster.
set -eu
cd "$(dirname "$0")/.."

KFP_VERSION=${KFP_VERSION:-2.17.0}
manifests=https://github.com/kubeflow/pipelines//manifests/kustomize
cluster=teachback
work=$(mktemp -d)
forwards=
export KUBECONFIG="$work/kubeconfig"

finish() {
  status=$?
  set +e
  for forward in $forwards; do kill "$forward"; done
  if [ "$status" != 0 ]; then
    kubectl get pods --all-namespaces
    kubectl --namespace kubeflow logs --selector pipelines.kubeflow.org/v2_component --prefix --tail 50
  fi
  if [ -n "${KEEP:-}" ]; then
    echo "The cluster's kubeconfig and the workspace are in $work."
  else
    kind delete cluster --name "$cluster"
    rm -rf "$work"
  fi
  exit "$status"
}

forward() {
  kubectl --namespace "$1" port-forward --address 127.0.0.1 "service/$2" "$3:$4" >/dev/null &
  forwards="$forwards $!"
  curl --silent --output /dev/null --retry 30 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$3"
}

kind create cluster --name "$cluster" --wait 5m
trap finish EXIT # only now, so that a cluster which had this name already is not deleted

kubectl apply --kustomize "$manifests/cluster-scoped-resources?ref=$KFP_VERSION&timeout=600"
kubectl wait crd/applications.app.k8s.io --for condition=established --timeout 2m
kubectl apply --kustomize "$manifests/env/platform-agnostic?ref=$KFP_VERSION&timeout=600"

make image BUILDER=docker IMAGE=teachback:local
docker build --tag teachback-mlflow:local mlflow
kind load docker-image --name "$cluster" teachback:local teachback-mlflow:local

kubectl apply --kustomize k8s/overlays/standalone
sh k8s/secrets.sh "$work/credentials"
for namespace in kubeflow teachback; do
  kubectl --namespace "$namespace" wait deployment --all --for condition=available --timeout 15m
done

forward kubeflow ml-pipeline-ui 8888 80
forward teachback mlflow 5000 5000
forward teachback s3 8333 8333
set -a
# shellcheck source=/dev/null
. "$work/credentials"
set +a
export MLFLOW_TRACKING_URI=http://127.0.0.1:5000

teachback init "$work/tiny"
cp k8s/kind-params.yaml "$work/tiny/params.yaml"
cd "$work/tiny"
dvc remote add --default store s3://dvc
dvc remote modify store endpointurl http://127.0.0.1:8333

teachback submit --check
teachback submit --follow
teachback pull "$(teachback pull | awk 'END { print $1 }')"
dvc repro >"$work/repro"
if grep "^Running stage" "$work/repro" | grep -v -e "'check'" -e "'publish'"; then
  echo "error: those stages ran again after the pull" >&2
  exit 1
fi
echo "The recipe ran on KFP $KFP_VERSION, and nothing reruns here."
