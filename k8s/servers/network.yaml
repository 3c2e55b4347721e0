# Only our tasks may reach the servers, which have no TLS. `kubectl port-forward` still can.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-tasks
spec:
  podSelector:
    matchExpressions:
    - {key: app, operator: In, values: [mlflow, s3]}
  ingress:
  - from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: kubeflow}
      podSelector:
        matchLabels: {app.kubernetes.io/part-of: teachback}
    - namespaceSelector:
        matchLabels: {teachback/runs: "true"}  # k8s/secrets.sh labels a profile's namespace
      podSelector:
        matchLabels: {app.kubernetes.io/part-of: teachback}
    ports: [{port: 5000}, {port: 8333}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-mlflow
spec:
  podSelector:
    matchExpressions:
    - {key: app, operator: In, values: [postgres, s3]}
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: mlflow}
    ports: [{port: 5432}, {port: 8333}]
