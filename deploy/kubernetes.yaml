# Three shards behind nginx; see docs/operations.md. It has never run on a cluster.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: chattree }
spec:
  replicas: 3 # fixed, and the same as in nginx.conf
  podManagementPolicy: Parallel
  selector: { matchLabels: { app: chattree } }
  serviceName: chattree
  template:
    metadata: { labels: { app: chattree } }
    spec:
      automountServiceAccountToken: false
      # The Service's variables would be named like chattree's own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      # By default, every mount would open the home's private files to the group.
      securityContext: { runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch }
      containers:
        - name: chattree
          image: chattree # yours, built from the Dockerfile
          ports: [{ name: http, containerPort: 8765 }]
          envFrom: [{ secretRef: { name: chattree } }]
          volumeMounts: [{ name: data, mountPath: /data }]
          resources: { requests: { cpu: "1", memory: 1Gi } }
          startupProbe: { httpGet: { path: /health, port: http }, failureThreshold: 300, periodSeconds: 1 }
          livenessProbe: { httpGet: { path: /health, port: http }, timeoutSeconds: 10 }
          readinessProbe: { httpGet: { path: /ready, port: http }, timeoutSeconds: 10 }
  volumeClaimTemplates:
    - metadata: { name: data }
      # Block storage: SQLite does not work on a network file system.
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 50Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: chattree }
spec: { clusterIP: None, selector: { app: chattree }, ports: [{ port: 8765 }] }
---
# nginx looks names up once, so each pod gets a Service, whose address outlasts it.
apiVersion: v1
kind: Service
metadata: { name: chattree-0 }
spec: { selector: { statefulset.kubernetes.io/pod-name: chattree-0 }, ports: [{ port: 8765 }] }
---
apiVersion: v1
kind: Service
metadata: { name: chattree-1 }
spec: { selector: { statefulset.kubernetes.io/pod-name: chattree-1 }, ports: [{ port: 8765 }] }
---
apiVersion: v1
kind: Service
metadata: { name: chattree-2 }
spec: { selector: { statefulset.kubernetes.io/pod-name: chattree-2 }, ports: [{ port: 8765 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: chattree-nginx }
spec:
  replicas: 2
  selector: { matchLabels: { app: chattree-nginx } }
  template:
    metadata: { labels: { app: chattree-nginx } }
    spec:
      containers:
        - name: nginx
          image: nginx:stable
          volumeMounts: [{ name: site, mountPath: /etc/nginx/conf.d }]
          readinessProbe: { tcpSocket: { port: 8080 } }
      volumes: [{ name: site, configMap: { name: chattree-nginx } }]
---
# Point your ingress, which has the TLS, here.
apiVersion: v1
kind: Service
metadata: { name: chattree-nginx }
spec: { selector: { app: chattree-nginx }, ports: [{ port: 8080 }] }
