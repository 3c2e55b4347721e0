# MLflow, PostgreSQL and S3, as in mlflow/compose.yaml. They wait for k8s/secrets.sh to run.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: teachback
resources: [namespace.yaml, postgres.yaml, s3.yaml, mlflow.yaml, network.yaml]
patches:
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/template/spec/automountServiceAccountToken
      value: false
    - op: add
      path: /spec/template/spec/enableServiceLinks  # they would set MLFLOW_PORT to a URL
      value: false
    - op: add
      path: /spec/template/spec/securityContext/runAsNonRoot
      value: true
    - op: add
      path: /spec/template/spec/securityContext/seccompProfile
      value: {type: RuntimeDefault}
    - op: add
      path: /spec/template/spec/containers/0/securityContext
      value: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
