# MLflow on PostgreSQL, and S3 for its artifacts and for DVC. docs/tracking.md says how to use it.
# `sh mlflow/secrets.sh` generates the passwords. The ports are on loopback, because there is no TLS.
name: teachback

x-s3-credentials: &s3-credentials
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?run sh mlflow/secrets.sh}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?run sh mlflow/secrets.sh}

services:
  mlflow:
    build: .
    environment:
      <<: *s3-credentials
      PGHOST: postgres
      PGUSER: mlflow
      PGPASSWORD: ${POSTGRES_PASSWORD:?run sh mlflow/secrets.sh}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?run sh mlflow/secrets.sh}
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
      # The server passes artifacts on, so its clients need no credentials for S3.
      MLFLOW_ARTIFACTS_DESTINATION: s3://mlflow
      # Any other name for this server gets a 403.
      MLFLOW_SERVER_ALLOWED_HOSTS: ${MLFLOW_SERVER_ALLOWED_HOSTS:-localhost:*,127.0.0.1:*}
      MLFLOW_WORKERS: ${MLFLOW_WORKERS:-2}
      BUCKETS: mlflow dvc
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_started}
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run sh mlflow/secrets.sh}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 2s
      retries: 30
    volumes: [postgres:/var/lib/postgresql]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway checks credentials, so the rest stays on the container's own loopback.
    command:
    - server
    - -s3
    - -ip=127.0.0.1
    - -ip.bind=127.0.0.1
    - -s3.ip.bind=0.0.0.0
    - -s3.port.iceberg=0
    - -master.telemetry=false
    - -master.volumeSizeLimitMB=1024
    - -volume.max=0
    environment: *s3-credentials
    ports: ["127.0.0.1:8333:8333"]
    volumes: [s3:/data]
    restart: unless-stopped

volumes:
  postgres:
  s3:
