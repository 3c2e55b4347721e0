# For the namespace where KFP starts runs. The service account is used only if cluster.service_account
# names it. It has fewer rights than the pipeline-runner of KFP.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [runner.yaml]
