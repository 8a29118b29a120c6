# Needs a Kafka of your own and the Secret `moodwire`; see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, redis.yaml, worker.yaml, serve.yaml]
images:
  - name: moodwire
    newName: moodwire # your registry's name for the image
    newTag: 0.2.0
