# For a cluster that has KFP, MLflow and S3 already. The admin of one namespace can apply it:
#   kubectl apply --namespace YOURS --kustomize k8s/overlays/shared
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
