# Sluice as a native sidecar (Kubernetes 1.29 or later): it starts before the service and stops after it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice
data:
  large.yaml: |
    steps:
      - filter: total > 100
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: sluice
          image: sluice:0.1.0
          restartPolicy: Always
          args: [serve, --named-only]
          env:
            - {name: SLUICE_LISTEN, value: "127.0.0.1:50051"}
            - {name: SLUICE_CONFIG, value: /etc/sluice}
            - {name: SLUICE_METRICS, value: "0.0.0.0:9464"}
            # The service can name files here, which is faster than sending their bytes.
            - {name: SLUICE_READ_FILES, value: /data}
            - {name: SLUICE_WRITE_FILES, value: /data}
            - {name: SLUICE_SPILL_DIR, value: /spill}
            # The only bound on spilling. Spill files have no names, so the kubelet doesn't count
            # them toward a `sizeLimit`. The request for storage, below, keeps room on the node.
            - {name: SLUICE_SPILL_LIMIT, value: 7GiB}
          ports:
            - {name: metrics, containerPort: 9464}
          # The kubelet's own gRPC probe dials the pod's address, which can't reach loopback.
          startupProbe:
            exec: {command: [sluice, health]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            exec: {command: [sluice, health]}
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [sluice, health]}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 7Gi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/sluice, readOnly: true}
            - {name: spill, mountPath: /spill}
            - {name: data, mountPath: /data}
      containers:
        - name: shop
          image: shop:1.0.0
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap:
            name: sluice
            items:
              - {key: large.yaml, path: pipelines/large.yaml}
        - name: spill
          emptyDir: {}
        - name: data
          emptyDir: {}
