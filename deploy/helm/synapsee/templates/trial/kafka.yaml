{{- define "synapsee.trial.kafka" -}}
env:
  {{- include "synapsee.fromSecret" (list "PASSWORD" (include "synapsee.generatedSecret" .) "kafka-password") | nindent 2 }}
  - {name: CLUSTER_ID, value: synapsee-single-node00}
  - {name: KAFKA_NODE_ID, value: "1"}
  - {name: KAFKA_PROCESS_ROLES, value: "broker,controller"}
  - {name: KAFKA_CONTROLLER_QUORUM_VOTERS, value: "1@127.0.0.1:9093"}
  - {name: KAFKA_CONTROLLER_LISTENER_NAMES, value: CONTROLLER}
  - {name: KAFKA_INTER_BROKER_LISTENER_NAME, value: SELF}
  - {name: KAFKA_LISTENERS, value: "CLIENT://:9092,CONTROLLER://127.0.0.1:9093,SELF://127.0.0.1:9094"}
  - {name: KAFKA_ADVERTISED_LISTENERS, value: "CLIENT://{{ include "synapsee.name" . }}-kafka:9092,SELF://127.0.0.1:9094"}
  - {name: KAFKA_LISTENER_SECURITY_PROTOCOL_MAP, value: "CLIENT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT,SELF:PLAINTEXT"}
  - {name: KAFKA_SASL_ENABLED_MECHANISMS, value: PLAIN}
  - name: KAFKA_LISTENER_NAME_CLIENT_PLAIN_SASL_JAAS_CONFIG
    value: org.apache.kafka.common.security.plain.PlainLoginModule required user_synapsee="$(PASSWORD)";
  - {name: KAFKA_LOG_DIRS, value: /var/lib/kafka/data/topics} # not the volume's root, where lost+found would stop the broker
  - {name: KAFKA_AUTO_CREATE_TOPICS_ENABLE, value: "false"}
  - {name: KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR, value: "1"}
  - {name: KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS, value: "1"}
  - {name: KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS, value: "0"}
  - {name: KAFKA_HEAP_OPTS, value: -Xms256m -Xmx1g}
readinessProbe: {tcpSocket: {port: engine}, periodSeconds: 5}
volumeMounts:
  - {name: data, mountPath: /var/lib/kafka/data}
{{- end }}

{{- if .Values.kafka.trial.enabled }}
{{- include "synapsee.trialEngine" (dict "root" . "name" "kafka" "user" 1000 "port" 9092) }}
{{- end }}
