apiVersion: apps/v1
kind: Deployment
metadata:
  name: moodwire-worker
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # there may be no spare GPU
  selector:
    matchLabels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: worker}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: worker
          image: moodwire:0.2.0-cuda # your registry's name for the image
          env:
            - {name: MOODWIRE_DEVICE, value: cuda} # fail, rather than fall back to the CPU unnoticed
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: "1"}
