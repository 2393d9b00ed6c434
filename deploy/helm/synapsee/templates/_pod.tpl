{{/* Meets the restricted pod security standard. Takes the user's id. */}}
{{- define "synapsee.podSecurity" -}}
automountServiceAccountToken: false
enableServiceLinks: false # variables such as KAFKA_PORT would be read as settings
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "synapsee.pullSecrets" -}}
{{- with .Values.image.pullSecrets -}}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What every pod of the Synapsee image has. */}}
{{- define "synapsee.pod" -}}
{{ include "synapsee.podSecurity" 65532 }}
{{ include "synapsee.pullSecrets" . }}
{{- range $field, $value := pick .Values.pod "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- $volumes := .Values.pod.volumes }}
{{- range $engine, $values := pick .Values "kafka" "clickhouse" "falkordb" }}
{{- with $values.caSecret }}
{{- $onlyCA := list (dict "key" "ca.crt" "path" "ca.crt") }}
{{- $volumes = append $volumes (dict "name" (print $engine "-ca") "secret" (dict "secretName" . "items" $onlyCA)) }}
{{- end }}
{{- end }}
{{- with .Values.kafka.certSecret }}
{{- $volumes = append $volumes (dict "name" "kafka-client" "secret" (dict "secretName" .)) }}
{{- end }}
volumes: {{ toJson $volumes }}
{{- end }}

{{/* What every container of the Synapsee image has. */}}
{{- define "synapsee.container" -}}
image: {{ print .Values.image.repository ":" .Values.image.tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- $mounts := .Values.pod.volumeMounts }}
{{- range $engine, $values := pick .Values "kafka" "clickhouse" "falkordb" }}
{{- if $values.caSecret }}
{{- $mounts = append $mounts (dict "name" (print $engine "-ca") "mountPath" (print "/etc/synapsee/" $engine) "readOnly" true) }}
{{- end }}
{{- end }}
{{- if .Values.kafka.certSecret }}
{{- $mounts = append $mounts (dict "name" "kafka-client" "mountPath" "/etc/synapsee/kafka-client" "readOnly" true) }}
{{- end }}
volumeMounts: {{ toJson $mounts }}
{{- end }}

{{- define "synapsee.jobResources" -}}
resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
{{- end }}
