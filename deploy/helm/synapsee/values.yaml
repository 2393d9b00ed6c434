# No value holds a secret: each comes from a Secret of yours, or is generated in the cluster.

image:
  repository: synapsee # built from deploy/Dockerfile, and pushed to where the cluster can pull it
  tag: local
  pullPolicy: IfNotPresent
  pullSecrets: [] # names

# A Secret whose admin-key is the first admin key: 24 or more random characters. Default: one is generated and kept.
adminKey:
  existingSecret: ""

# Each engine is either yours or, with trial.enabled, one node inside the release.
# caSecret names a Secret whose ca.crt is trusted in place of the system's authorities.
kafka:
  brokers: [] # host:port
  existingSecret: "" # with username and password; without one, plain and SCRAM are off
  sasl: plain # or scram-sha-256, scram-sha-512, aws-msk-iam, or oauthbearer with its kafka-oauth-* under settings
  tls: false
  caSecret: ""
  certSecret: "" # for mutual TLS: a Secret with tls.crt and tls.key
  trial:
    enabled: false
    image: apache/kafka:4.1.1
    storage: 20Gi
    storageClass: ""
    resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 2Gi}}

clickhouse:
  existingSecret: "" # with clickhouse-url, such as https://user:password@host:8443/synapsee
  caSecret: ""
  trial:
    enabled: false
    image: clickhouse/clickhouse-server:26.7.3.19-alpine
    storage: 20Gi
    storageClass: ""
    resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 4Gi}}

falkordb:
  existingSecret: "" # with falkordb-url, such as rediss://:password@host:6379
  caSecret: ""
  # A FalkorDB in each API pod, which runs users' Cypher on a copy of the graph. Without it that route answers 503.
  sandbox:
    enabled: true
    image: falkordb/falkordb:v4.22.1 # no older than your own
    # Twice the largest graph, and 1 GiB for a query.
    resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 2Gi}}
  trial:
    enabled: false
    image: falkordb/falkordb:v4.22.1
    storage: 2Gi
    storageClass: ""
    resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 2Gi}}

# For every service, by the flag's name: {kafka-partitions: 12, session-attribute: "team,repository"}.
settings:
  log-format: json
  engine-wait: 5m

# Secrets whose keys are further variables, such as SYNAPSEE_OIDC_CLIENT_SECRET.
envFromSecrets: []

# The Go heap's soft limit is 400 MiB. When you raise a memory limit, raise it too: env: {GOMEMLIMIT: 1500MiB}.
services:
  gateway:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}
  decoder:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}
  parser:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}
  ingestor:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}
  analyzer: # give it the same model and prices as the api
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}
  api:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    env: {}

# For the pods of the services, the migration and the test.
pod:
  annotations: {}
  serviceAccountName: ""
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  volumes: []
  volumeMounts: []

ingress:
  # The dashboard and the API, and OTLP over HTTP under /v1/. Let the controller pass bodies of 32 MiB.
  http: {host: "", className: "", tlsSecret: "", annotations: {}}
  # OTLP over gRPC. Some controllers need an annotation before they speak HTTP/2 to a backend.
  grpc: {host: "", className: "", tlsSecret: "", annotations: {}}

# Incoming connections only. The release's pods may reach each other; the lists are of further NetworkPolicy peers.
networkPolicy:
  enabled: true
  clients: [] # of the gateway and the API, which demand keys. Empty: anyone
  scrapers: # of every service's metrics
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

# These need the Prometheus Operator. The rules read what the ServiceMonitor gathers.
serviceMonitor: {enabled: false, labels: {}}
alerts: {enabled: false, labels: {}}

# Scales the decoder, the parser and the ingestor on their lag, up from their replicas. Needs KEDA.
autoscaling:
  enabled: false
  maxReplicas: 6 # more than the partitions would be idle
  lagPerReplica: 1000 # Kafka records
