apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: teachback-export
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: teachback-serve
spec:
  selector: {app: teachback-serve}
  ports:
  - port: 5000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: teachback-serve
spec:
  strategy: {type: Recreate}  # the volume attaches to one node at a time
  selector:
    matchLabels: {app: teachback-serve}
  template:
    metadata:
      labels: {app: teachback-serve}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
      # Keeps a new pod up, so that `kubectl cp` has somewhere to copy the first export to.
      - name: upload
        image: teachback
        command: [sh, -c, "until [ -f /volume/export/translator.json ]; do sleep 2; done"]
        securityContext: &restricted
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts: &mounts
        - {name: volume, mountPath: /volume}
        - {name: scratch, mountPath: /scratch}
      containers:
      - name: serve
        image: teachback
        # A container sees all of its node's cores, so --threads repeats the request below.
        command: [teachback, serve, --model=/volume/export, --host=0.0.0.0, --threads=2]
        env:
        - name: TEACHBACK_API_KEY
          valueFrom:
            secretKeyRef: {name: teachback-serve, key: api-key}
        securityContext: *restricted
        volumeMounts: *mounts
        ports:
        - containerPort: 5000
        startupProbe:
          httpGet: &health {path: /health, port: 5000}
          periodSeconds: 2
          failureThreshold: 150
        livenessProbe:
          httpGet: *health
          timeoutSeconds: 10
        resources:
          requests: {cpu: "2", memory: 2Gi}
          limits: {memory: 4Gi}  # raise both for a model of over 1 GB
      volumes:
      - name: volume
        persistentVolumeClaim: {claimName: teachback-export}
      - name: scratch
        emptyDir: {}
---
# The key travels without TLS, so only pods of this namespace that carry this label may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: teachback-serve
spec:
  podSelector:
    matchLabels: {app: teachback-serve}
  ingress:
  - from:
    - podSelector:
        matchLabels: {teachback-client: "true"}
    ports: [{port: 5000}]
