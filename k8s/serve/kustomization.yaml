# `teachback serve`, over an export on a volume. docs/translating.md says how to put one there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [serve.yaml]
images:
- {name: teachback, newName: teachback, newTag: local}  # from `make image`
