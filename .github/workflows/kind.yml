# The pipeline on a real KFP. It takes too long for every push.
name: kind

on:
  workflow_dispatch:
    inputs:
      kfp:
        description: KFP's version, if not the one in k8s/kind.sh
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: helm/kind-action@v1.13.0
        with:
          install_only: true
      - name: Make room for the images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /usr/share/swift
      - run: pip install --no-cache-dir --constraint constraints.txt '.[kubeflow,s3]'
      - run: sh k8s/kind.sh
        env:
          KFP_VERSION: ${{ inputs.kfp }}
