# One broker. docs/kubernetes.md says how to make its image and its secret.
# It has no disruption budget: one that kept its only pod would block every drain.
apiVersion: v1
kind: Service
metadata:
  name: vowq
spec:
  selector:
    app.kubernetes.io/name: vowq
  ports:
    - {name: http, port: 9324}
    - {name: nsq-tcp, port: 4150}
    - {name: nsq-http, port: 4151}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vowq
spec:
  replicas: 1 # a second would be another broker, with other messages
  serviceName: vowq
  updateStrategy:
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: vowq
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vowq
    spec:
      # For the calls under way and a last checkpoint.
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false # they would be variables that start with VOWQ_
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: vowq
          image: vowq:1.0.0
          args:
            - serve
            - --data=/data
            - --key-file=/etc/vowq/keys
          ports:
            - {name: http, containerPort: 9324}
            - {name: nsq-tcp, containerPort: 4150}
            - {name: nsq-http, containerPort: 4151}
          # It answers while the broker replays its log, however long that takes.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /etc/vowq, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: vowq
            defaultMode: 288 # 0440, which parsers of YAML read in different ways
            items:
              - {key: keys, path: keys}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
