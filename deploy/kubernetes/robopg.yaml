# Two policy servers behind one address: see docs/deployment.md. It needs Kubernetes 1.30 or newer.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: robopg
spec:
  replicas: 2
  selector:
    matchLabels: &labels { app.kubernetes.io/name: robopg }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: *labels
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # the pause below, and 10 s at most to drain
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: server
          image: registry.invalid/robopg # yours. A bare name would fetch whatever a public registry has by that name
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          # No limit on the processor: it is enforced by pauses of up to 100 ms, which are five of an arm's periods.
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
          # Kubernetes' gRPC probes cannot do TLS. A new pod compiles the control code, for which it gets 3 minutes.
          startupProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 2, failureThreshold: 90 }
          readinessProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 2 }
          livenessProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 10, timeoutSeconds: 3 }
          lifecycle:
            preStop: { sleep: { seconds: 5 } } # until the Service has stopped sending connections here
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: policies, mountPath: /policies }
            - { name: certs, mountPath: /certs, readOnly: true }
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: policies, persistentVolumeClaim: { claimName: robopg-policies } } # yours, and ReadWriteMany
        - { name: certs, secret: { secretName: robopg-certs, defaultMode: 288 } } # 0440
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: robopg
spec:
  selector: { app.kubernetes.io/name: robopg }
  ports: [{ name: grpc, port: 50051, targetPort: grpc }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: robopg
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: robopg }
