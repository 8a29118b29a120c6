# One replica: transcripts and pending deliveries are in its own volume.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: moodwire-serve
spec:
  serviceName: moodwire-serve
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: serve}
  template:
    metadata:
      labels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: serve}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: moodwire
          args: [serve]
          envFrom:
            - configMapRef: {name: moodwire}
            - secretRef: {name: moodwire}
          env:
            - {name: MOODWIRE_HOST, value: 0.0.0.0}
            - {name: MOODWIRE_DATA_DIR, value: /data/moodwire} # the volume's root belongs to root
          ports:
            - {name: http, containerPort: 8484}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: moodwire-serve
spec:
  selector: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: serve}
  ports:
    - {name: http, port: 8484, targetPort: http}
