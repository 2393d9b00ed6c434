{{/* The start of every object's name. It leaves room for a component, and for a StatefulSet's revision. */}}
{{- define "synapsee.name" -}}
{{- $name := contains "synapsee" .Release.Name | ternary .Release.Name (print .Release.Name "-synapsee") -}}
{{- gt (len $name) 40 | ternary (print (trunc 33 $name) "-" (sha256sum $name | trunc 6)) $name -}}
{{- end }}

{{- define "synapsee.release" -}}
app.kubernetes.io/name: synapsee
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ component). */}}
{{- define "synapsee.selector" -}}
{{ include "synapsee.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ component). */}}
{{- define "synapsee.metadata" -}}
{{- $ := first . -}}
name: {{ include "synapsee.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "synapsee.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* Each service's ports. Health and metrics are on http. */}}
{{- define "synapsee.ports" -}}
gateway: {http: 4318, grpc: 4317}
decoder: {http: 8081}
parser: {http: 8082}
ingestor: {http: 8083}
analyzer: {http: 8084}
api: {http: 8080}
{{- end }}

{{- define "synapsee.generatedSecret" -}}
{{ include "synapsee.name" . }}-generated
{{- end }}

{{- define "synapsee.adminSecret" -}}
{{ .Values.adminKey.existingSecret | default (include "synapsee.generatedSecret" .) }}
{{- end }}

{{/* Not empty if any engine is inside the release. */}}
{{- define "synapsee.anyTrial" -}}
{{ if or .Values.kafka.trial.enabled .Values.clickhouse.trial.enabled .Values.falkordb.trial.enabled }}true{{ end }}
{{- end }}

{{/* Empty without an Ingress. */}}
{{- define "synapsee.publicURL" -}}
{{ with .Values.ingress.http }}{{ if .host }}http{{ if .tlsSecret }}s{{ end }}://{{ .host }}{{ end }}{{ end }}
{{- end }}
