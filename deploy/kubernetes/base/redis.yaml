apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: moodwire-redis
spec:
  serviceName: moodwire-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: redis}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.4-alpine
          args:
            [redis-server, --appendonly, "yes", --appendfsync, always, --save, "",
             --maxmemory, 2gb, --maxmemory-policy, noeviction, --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH # redis-cli reads it too
              valueFrom:
                secretKeyRef: {name: moodwire, key: REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli ping | grep -q PONG"]
          resources:
            requests: {cpu: 500m, memory: 4Gi} # twice maxmemory: rewriting the log forks
            limits: {memory: 4Gi}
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
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: moodwire-redis
spec:
  selector: {app.kubernetes.io/name: moodwire, app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
