# The base, with each worker on one NVIDIA GPU. Needs NVIDIA's device plugin.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: worker.yaml
