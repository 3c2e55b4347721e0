# The image of every task. Build it from the repository's root: `make image`.
# BASE is any image like Debian's with Python 3.11 or later, or an apt that has it. For GPUs, take
# one with CUDA 12's libraries, such as nvidia/cuda:12.8.1-runtime-ubuntu24.04.
ARG BASE=python:3.11-slim
FROM ${BASE}

RUN python3 -c 'import ensurepip' 2>/dev/null \
 || (apt-get update && apt-get install --yes --no-install-recommends python3-venv ca-certificates \
     && rm -rf /var/lib/apt/lists/*)

ARG EXTRAS=s3
# For example, an --extra-index-url with PyTorch's far smaller build for CPUs.
ARG PIP_FLAGS=
COPY pyproject.toml constraints.txt README.md LICENSE /opt/teachback/source/
COPY src /opt/teachback/source/src
RUN python3 -m venv /opt/teachback/venv \
 && cd /opt/teachback/source \
 && /opt/teachback/venv/bin/pip install --no-cache-dir --constraint constraints.txt ${PIP_FLAGS} ".[kubeflow,${EXTRAS}]" \
 && useradd --uid 10001 --create-home teachback \
 && install --directory --owner 10001 --mode 1777 /scratch

USER 10001
WORKDIR /scratch
ENV PATH=/opt/teachback/venv/bin:$PATH HOME=/scratch TMPDIR=/scratch USER=teachback \
    DVC_SITE_CACHE_DIR=/scratch/.dvc-site DVC_NO_ANALYTICS=1 MLFLOW_DISABLE_TELEMETRY=true \
    PYTHONUNBUFFERED=1
CMD ["teachback", "--help"]
