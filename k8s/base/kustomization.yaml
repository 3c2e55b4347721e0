# What a run's pods need, in the namespace where KFP starts them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [runner.yaml]
