apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app: postgres}
  ports:
  - port: 5432
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: postgres
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postgres
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
      - name: postgres
        image: postgres:18
        env:
        - {name: POSTGRES_USER, value: mlflow}
        - name: POSTGRES_PASSWORD
          valueFrom: {secretKeyRef: {name: teachback-servers, key: POSTGRES_PASSWORD}}
        readinessProbe:
          exec: {command: [pg_isready, --host=127.0.0.1, --username=mlflow]}
        resources:
          requests: {cpu: 250m, memory: 512Mi}
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: postgres}
