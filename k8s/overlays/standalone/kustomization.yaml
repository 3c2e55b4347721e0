# For a cluster that has only KFP, whose runs are in the namespace kubeflow.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../servers, runner]
images:
- name: teachback-mlflow  # built from mlflow/
  newName: teachback-mlflow
  newTag: local
