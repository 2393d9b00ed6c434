{{- define "synapsee.trial.falkordb" -}}
env:
  {{- include "synapsee.fromSecret" (list "REDISCLI_AUTH" (include "synapsee.generatedSecret" .) "falkordb-password") | nindent 2 }}
  - {name: BROWSER, value: "0"}
  - {name: REDIS_ARGS, value: "--requirepass $(REDISCLI_AUTH) --save 300 1 --stop-writes-on-bgsave-error no"}
  # In place of the image's own, which cut results at 10,000 rows and reads at one second.
  - {name: FALKORDB_ARGS, value: THREAD_COUNT 4 OMP_THREAD_COUNT 1 CMD_INFO no}
readinessProbe: {tcpSocket: {port: engine}, periodSeconds: 5}
volumeMounts:
  - {name: data, mountPath: /var/lib/falkordb/data}
{{- end }}

{{- if .Values.falkordb.trial.enabled }}
{{- include "synapsee.trialEngine" (dict "root" . "name" "falkordb" "user" 999 "port" 6379) }}
{{- end }}
