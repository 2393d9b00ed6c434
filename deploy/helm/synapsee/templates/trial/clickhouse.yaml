{{- define "synapsee.trial.clickhouse" -}}
env:
  - {name: CLICKHOUSE_USER, value: synapsee} # in place of default, which has no password
  {{- include "synapsee.fromSecret" (list "CLICKHOUSE_PASSWORD" (include "synapsee.generatedSecret" .) "clickhouse-password") | nindent 2 }}
readinessProbe: {httpGet: {path: /ping, port: engine}, periodSeconds: 5, timeoutSeconds: 5}
volumeMounts:
  - {name: data, mountPath: /var/lib/clickhouse}
  - {name: config, mountPath: /etc/clickhouse-server/config.d/synapsee.xml, subPath: synapsee.xml} # beside the image's own
  - {name: config, mountPath: /etc/clickhouse-server/users.d/sql.xml, subPath: sql.xml}
{{- end }}

{{- if .Values.clickhouse.trial.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "synapsee.metadata" (list . "clickhouse") | nindent 2 }}
data:
  synapsee.xml: |
    {{- .Files.Get "files/clickhouse.xml" | nindent 4 }}
  sql.xml: |
    {{- .Files.Get "files/clickhouse-sql.xml" | nindent 4 }}
---
{{- $config := dict "name" "config" "configMap" (dict "name" (print (include "synapsee.name" .) "-clickhouse")) }}
{{- include "synapsee.trialEngine" (dict "root" . "name" "clickhouse" "user" 101 "port" 8123 "volumes" (list $config)) }}
{{- end }}
