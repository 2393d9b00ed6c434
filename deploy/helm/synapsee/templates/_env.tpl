{{/* Takes (list variable secret key). */}}
{{- define "synapsee.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom: {secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}}
{{- end }}

{{/* The variables of a service or of the migration, each with the secrets of its own engines only. Takes (list $ component). */}}
{{- define "synapsee.env" -}}
{{- $ := first . }}
{{- $component := last . }}
{{- $generated := include "synapsee.generatedSecret" $ }}
{{- $kafka := $.Values.kafka }}
{{- $settings := dict }}
{{- with $.Values.envFromSecrets }}
envFrom:
  {{- range . }}
  - secretRef: {name: {{ quote . }}}
  {{- end }}
{{- end }}
env:
  {{- if eq $kafka.trial.enabled (not (empty $kafka.brokers)) }}
  {{- fail "Set one of kafka.brokers and kafka.trial.enabled. To try Synapsee out, install with -f values-trial.yaml." }}
  {{- end }}
  {{- if $kafka.trial.enabled }}
  {{- $settings = dict "kafka-brokers" (print (include "synapsee.name" $) "-kafka:9092") "kafka-user" "synapsee" }}
  {{- include "synapsee.fromSecret" (list "SYNAPSEE_KAFKA_PASSWORD" $generated "kafka-password") | nindent 2 }}
  {{- else }}
  {{- $settings = dict "kafka-brokers" (join "," $kafka.brokers) "kafka-sasl" $kafka.sasl "kafka-tls" $kafka.tls }}
  {{- with $kafka.existingSecret }}
  {{- include "synapsee.fromSecret" (list "SYNAPSEE_KAFKA_USER" . "username") | nindent 2 }}
  {{- include "synapsee.fromSecret" (list "SYNAPSEE_KAFKA_PASSWORD" . "password") | nindent 2 }}
  {{- end }}
  {{- end }}

  {{- $users := dict "clickhouse" (list "gateway" "decoder" "ingestor" "analyzer" "api" "migrate") "falkordb" (list "ingestor" "analyzer" "api" "migrate") }}
  {{- range $store, $components := $users }}
  {{- $values := get $.Values $store }}
  {{- if eq $values.trial.enabled (not (empty $values.existingSecret)) }}
  {{- fail (printf "Set one of %s.existingSecret and %s.trial.enabled." $store $store) }}
  {{- end }}
  {{- if has $component $components }}
  {{- $secret := $values.existingSecret | default $generated }}
  {{- include "synapsee.fromSecret" (list (printf "SYNAPSEE_%s_URL" (upper $store)) $secret (print $store "-url")) | nindent 2 }}
  {{- end }}
  {{- end }}

  {{- if has $component (list "gateway" "api") }}
  {{- include "synapsee.fromSecret" (list "SYNAPSEE_ADMIN_KEY" (include "synapsee.adminSecret" $) "admin-key") | nindent 2 }}
  {{- end }}

  {{- range $engine, $values := pick $.Values "kafka" "clickhouse" "falkordb" }}
  {{- if $values.caSecret }}
  {{- $_ := set $settings (print $engine "-tls-ca") (printf "/etc/synapsee/%s/ca.crt" $engine) }}
  {{- end }}
  {{- end }}
  {{- if $kafka.certSecret }}
  {{- $_ := set $settings "kafka-tls-cert" "/etc/synapsee/kafka-client/tls.crt" }}
  {{- $_ := set $settings "kafka-tls-key" "/etc/synapsee/kafka-client/tls.key" }}
  {{- end }}
  {{- if eq $component "api" }}
  {{- $public := include "synapsee.publicURL" $ }}
  {{- $inCluster := printf "http://%s-gateway.%s:4318" (include "synapsee.name" $) $.Release.Namespace }}
  {{- $_ := set $settings "public-otlp-url" ($public | default $inCluster) }}
  {{- if $.Values.falkordb.sandbox.enabled }}{{ $_ := set $settings "falkordb-sandbox-url" "redis://127.0.0.1:6380" }}{{ end }}
  {{- with $public }}{{ $_ := set $settings "public-url" . }}{{ end }}
  {{- end }}

  {{- $variables := dict }}
  {{- range $flag, $value := mergeOverwrite $settings $.Values.settings }}
  {{- $_ := set $variables (print "SYNAPSEE_" ($flag | upper | replace "-" "_")) $value }}
  {{- end }}
  {{- range $name, $value := mergeOverwrite $variables (dig $component "env" dict $.Values.services) }}
  {{- /* toJson keeps a million from becoming 1e+06, and Kubernetes reads $$ as $. */}}
  - name: {{ quote $name }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
  {{- end }}
{{- end }}
