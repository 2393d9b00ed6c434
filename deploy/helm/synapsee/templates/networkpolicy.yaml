{{- if .Values.networkPolicy.enabled }}
# Closes every pod of the release to all but the others. The policies below open more.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "synapsee.metadata" (list . "internal") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "synapsee.release" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "synapsee.release" . | nindent 14 }}
{{- range $service, $ports := include "synapsee.ports" . | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "synapsee.metadata" (list $ $service) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "synapsee.selector" (list $ $service) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if has $service (list "gateway" "api") }}
    - ports:
        {{- range $ports }}
        - port: {{ . }}
        {{- end }}
      {{- with $.Values.networkPolicy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- with $.Values.networkPolicy.scrapers }}
    - ports: [{port: {{ $ports.http }}}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
