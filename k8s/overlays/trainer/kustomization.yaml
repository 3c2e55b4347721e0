# Lets tasks start TrainJobs, to train on several nodes. A profile's default-editor may already.
#   kubectl apply --namespace kubeflow --kustomize k8s/overlays/trainer
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [role.yaml]
