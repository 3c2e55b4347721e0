apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: teachback-trainjobs
rules:
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs]
  verbs: [create, list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: teachback-trainjobs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: teachback-trainjobs}
subjects:
- {kind: ServiceAccount, name: pipeline-runner}
- {kind: ServiceAccount, name: teachback-runner}
