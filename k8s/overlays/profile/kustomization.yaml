# For a profile's namespace, in a Kubeflow with several users:
#   kubectl apply --namespace YOURS --kustomize k8s/overlays/profile
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base, relay.yaml]
