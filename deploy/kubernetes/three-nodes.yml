# A cluster of three. docs/kubernetes.md says how to make its image and its secret.
apiVersion: v1
kind: Service
metadata:
  name: vowq-peers
spec:
  clusterIP: None
  # No node is ready until all three have met, so they need their names before that.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: vowq
  ports:
    - {name: peer, port: 9325}
    - {name: http, port: 9324} # for Prometheus, which scrapes every node
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vowq
spec:
  maxUnavailable: 1 # the other two are the majority
  selector:
    matchLabels:
      app.kubernetes.io/name: vowq
---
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
  replicas: 3
  serviceName: vowq-peers
  # The default would wait for the first pod to be ready, which waits for the other two.
  # An update still replaces one pod at a time, and waits until that is ready.
  podManagementPolicy: Parallel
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
      affinity:
        podAntiAffinity: # the loss of one machine must cost only one node
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: vowq
      # For the sleep below, a leader's handover, the calls under way and the last sync.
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
            - --node=$(POD_NAME)
            - --peers=vowq-0=vowq-0.vowq-peers:9325,vowq-1=vowq-1.vowq-peers:9325,vowq-2=vowq-2.vowq-peers:9325
            - --peer-secret-file=/etc/vowq/peer-secret
            - --peer-listen=0.0.0.0:9325 # a pod's own name may not resolve yet
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - {name: http, containerPort: 9324}
            - {name: nsq-tcp, containerPort: 4150}
            - {name: nsq-http, containerPort: 4151}
            - {name: peer, containerPort: 9325}
          # It answers while the node replays its log or waits for the others. A restart helps neither.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # It passes once the node has a leader and has caught up. Three failures outlast an election.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          lifecycle:
            preStop:
              sleep: {seconds: 5} # serves on until the Service sends new connections elsewhere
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
              - {key: peer-secret, path: peer-secret}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
