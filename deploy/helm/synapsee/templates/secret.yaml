{{- if or (not .Values.adminKey.existingSecret) (include "synapsee.anyTrial" .) }}
{{- $name := include "synapsee.name" . }}
{{- $kept := dig "data" dict (lookup "v1" "Secret" .Release.Namespace (include "synapsee.generatedSecret" .)) }}
{{- $data := dict }}
{{- range list "admin-key" "kafka-password" "clickhouse-password" "falkordb-password" }}
{{- $_ := set $data . (get $kept . | b64dec | default (randAlphaNum 40)) }}
{{- end }}
{{- $_ := set $data "clickhouse-url" (printf "http://synapsee:%s@%s-clickhouse:8123/synapsee" (get $data "clickhouse-password") $name) }}
{{- $_ := set $data "falkordb-url" (printf "redis://:%s@%s-falkordb:6379" (get $data "falkordb-password") $name) }}
# The admin key and the trial engines' passwords. It outlives the release, as the data that they open does.
apiVersion: v1
kind: Secret
metadata:
  {{- include "synapsee.metadata" (list . "generated") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- range $key, $value := $data }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
{{- end }}
