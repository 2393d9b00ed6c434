# One instance of everything, with engines inside the release. For trying Synapsee out: nothing is replicated or backed up.
kafka:
  trial: {enabled: true}
clickhouse:
  trial: {enabled: true}
falkordb:
  trial: {enabled: true}
services:
  gateway: {replicas: 1}
  decoder: {replicas: 1}
  parser: {replicas: 1}
  ingestor: {replicas: 1}
  analyzer: {replicas: 1}
  api: {replicas: 1}
