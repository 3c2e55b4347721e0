# Where a graph is too large for one run, the last task of each run starts the next one.
apiVersion: kubeflow.org/v1alpha1
kind: PodDefault
metadata:
  name: teachback-relay
spec:
  desc: Gives teachback's tasks a token for the API of Kubeflow Pipelines
  selector:
    matchLabels: {app.kubernetes.io/part-of: teachback}
  env:
  - {name: KF_PIPELINES_SA_TOKEN_PATH, value: /var/run/secrets/kubeflow/pipelines/token}
  volumeMounts:
  - {name: teachback-relay, mountPath: /var/run/secrets/kubeflow/pipelines, readOnly: true}
  volumes:
  - name: teachback-relay
    projected:
      sources:
      - serviceAccountToken: {path: token, audience: pipelines.kubeflow.org, expirationSeconds: 7200}
---
# A profile's own account, default-editor, has these rights already.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: teachback-relay
rules:
- apiGroups: [pipelines.kubeflow.org]
  resources: [runs]
  verbs: [create, get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: teachback-relay
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: teachback-relay}
subjects:
- {kind: ServiceAccount, name: teachback-runner}
