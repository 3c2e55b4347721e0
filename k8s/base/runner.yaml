apiVersion: v1
kind: ServiceAccount
metadata:
  name: teachback-runner
---
# For Argo's executor and KFP's driver and launcher.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: teachback-runner
rules:
- apiGroups: [argoproj.io]
  resources: [workflowtaskresults]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kfp-launcher, metadata-grpc-configmap]
  verbs: [get]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [mlpipeline-minio-artifact]  # for KFP's own artifact store
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: teachback-runner
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: teachback-runner}
subjects:
- {kind: ServiceAccount, name: teachback-runner}
---
# Nothing connects to a task. What it may connect to is left open, because sources can be URLs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: teachback-tasks
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: teachback}
  policyTypes: [Ingress]
---
# The nodes that train one model connect to each other, on ports that NCCL and gloo choose.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: teachback-nodes
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: teachback, app.kubernetes.io/component: node}
  ingress:
  - from:
    - podSelector:
        matchLabels: {app.kubernetes.io/part-of: teachback, app.kubernetes.io/component: node}
