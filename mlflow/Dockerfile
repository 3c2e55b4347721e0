# MLflow's tracking server, for PostgreSQL and S3. compose.yaml shows its settings.
ARG BASE=python:3.11-slim
FROM ${BASE}

COPY requirements.txt serve.py auth.ini /opt/mlflow/
RUN python3 -m venv /opt/mlflow/venv \
 && /opt/mlflow/venv/bin/pip install --no-cache-dir --requirement /opt/mlflow/requirements.txt \
 && useradd --uid 10001 --create-home mlflow

USER 10001
WORKDIR /home/mlflow
# Every interface of the container. Publish the port only where you mean to.
ENV PATH=/opt/mlflow/venv/bin:$PATH MLFLOW_HOST=0.0.0.0 MLFLOW_PORT=5000
EXPOSE 5000
CMD ["python", "/opt/mlflow/serve.py"]
