apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: {app: s3}
  ports:
  - port: 8333
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: s3
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 500Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s3
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: s3}
  template:
    metadata:
      labels: {app: s3}
    spec:
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      containers:
      - name: s3
        image: chrislusf/seaweedfs:4.18
        # Only the S3 gateway checks credentials, so the rest stays on the pod's own loopback.
        command: [weed, server, -dir=/data, -s3, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0]
        args: [-s3.port.iceberg=0, -master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
        env:
        - name: AWS_ACCESS_KEY_ID
          valueFrom: {secretKeyRef: {name: teachback-servers, key: AWS_ACCESS_KEY_ID}}
        - name: AWS_SECRET_ACCESS_KEY
          valueFrom: {secretKeyRef: {name: teachback-servers, key: AWS_SECRET_ACCESS_KEY}}
        readinessProbe:
          tcpSocket: {port: 8333}
        resources:
          requests: {cpu: 500m, memory: 1Gi}
        volumeMounts:
        - {name: data, mountPath: /data}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: s3}
