#!/bin/sh
# Gives the standalone overlay's servers, and the pipeline's pods, generated passwords.
# It keeps any that the cluster has, and writes them to the file given, for your own shell.
set -eu
file=${1:?usage: sh k8s/secrets.sh FILE [NAMESPACE]}
runs=${2:-kubeflow} # where KFP starts runs: a profile's namespace, if it has several users
umask 077
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

read_secret() {
  # shellcheck disable=SC2016 # these variables are the template's
  kubectl --namespace "$1" get secret "$2" --ignore-not-found --output \
    'go-template={{range $key, $value := .data}}{{$key}}={{base64decode $value}}{{"\n"}}{{end}}'
}

# Sets the keys that the file has, and leaves the Secret's other keys alone.
write_secret() {
  kubectl --namespace "$1" create secret generic "$2" --from-env-file "$3" --dry-run=client --output yaml |
    kubectl --namespace "$1" apply --server-side --force-conflicts --field-manager teachback --filename -
}

read_secret teachback teachback-servers >"$work/servers"
sh "$(dirname "$0")/../mlflow/secrets.sh" "$work/servers"
write_secret teachback teachback-servers "$work/servers"

grep -E '^(AWS|MLFLOW)_' "$work/servers" >"$work/clients"
install -m 600 "$work/clients" "$file"
echo TEACHBACK_S3_ENDPOINT=http://s3.teachback:8333 >>"$work/clients"
echo MLFLOW_TRACKING_URI=http://mlflow.teachback:5000 >>"$work/clients"
write_secret "$runs" teachback "$work/clients"
kubectl label namespace "$runs" --overwrite teachback/runs=true # for the network policy
