apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: {app: mlflow}
  ports:
  - port: 5000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
      - name: mlflow
        image: teachback-mlflow
        env:
        - {name: PGHOST, value: postgres}
        - {name: PGUSER, value: mlflow}
        - name: PGPASSWORD
          valueFrom: {secretKeyRef: {name: teachback-servers, key: POSTGRES_PASSWORD}}
        - name: MLFLOW_AUTH_ADMIN_PASSWORD
          valueFrom: {secretKeyRef: {name: teachback-servers, key: MLFLOW_TRACKING_PASSWORD}}
        - name: AWS_ACCESS_KEY_ID
          valueFrom: {secretKeyRef: {name: teachback-servers, key: AWS_ACCESS_KEY_ID}}
        - name: AWS_SECRET_ACCESS_KEY
          valueFrom: {secretKeyRef: {name: teachback-servers, key: AWS_SECRET_ACCESS_KEY}}
        - {name: MLFLOW_S3_ENDPOINT_URL, value: "http://s3:8333"}
        - {name: MLFLOW_ARTIFACTS_DESTINATION, value: "s3://mlflow"}
        - {name: MLFLOW_SERVER_ALLOWED_HOSTS, value: "mlflow.teachback:5000,localhost:*,127.0.0.1:*"}
        - {name: MLFLOW_WORKERS, value: "2"}
        - {name: BUCKETS, value: mlflow dvc}
        readinessProbe:
          httpGet: {path: /health, port: 5000}
        resources:
          requests: {cpu: 500m, memory: 2Gi}
