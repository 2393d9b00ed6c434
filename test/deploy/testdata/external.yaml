# Every option on, with the engines of the release named trial.
adminKey: {existingSecret: mine}
kafka: {brokers: ["trial-synapsee-kafka:9092"], existingSecret: mine}
clickhouse: {existingSecret: mine}
falkordb: {existingSecret: mine}
settings:
  max-backlog: 1000000
  mask-pattern: "pin-[0-9]+$|$(SYNAPSEE_KAFKA_PASSWORD)"
envFromSecrets: [mine]
image: {pullSecrets: [mine]}
services:
  api: {env: {GOMEMLIMIT: 800MiB}}
pod:
  annotations: {team: agents}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: spot, operator: Exists}]
  volumes: [{name: scratch, emptyDir: {}}]
  volumeMounts: [{name: scratch, mountPath: /scratch}]
ingress:
  http: {host: synapsee.example.com, className: edge, tlsSecret: certificate}
  grpc: {host: otlp.example.com, className: edge, tlsSecret: certificate}
networkPolicy:
  clients: [{namespaceSelector: {}}]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
alerts: {enabled: true, labels: {release: prometheus}}
autoscaling: {enabled: true}
