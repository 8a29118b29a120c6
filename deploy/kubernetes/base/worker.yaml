apiVersion: apps/v1
kind: Deployment
metadata:
  name: moodwire-worker
spec:
  # No `replicas`: applying this file again must not undo `kubectl scale` or the autoscaler.
  selector:
    matchLabels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8485"}
    spec:
      enableServiceLinks: false # a Service named moodwire would set MOODWIRE_PORT
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: moodwire
          args: [worker]
          envFrom:
            - configMapRef: {name: moodwire}
            - secretRef: {name: moodwire}
          env:
            - {name: MOODWIRE_HEALTH_HOST, value: 0.0.0.0}
            - {name: MOODWIRE_HEALTH_PORT, value: "8485"}
            - {name: OMP_NUM_THREADS, value: "2"} # or it starts a thread for each of the node's cores
          ports:
            - {name: health, containerPort: 8485}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
