{{- $name := include "synapsee.name" . }}
{{- range $protocol, $ingress := .Values.ingress }}
{{- if $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "synapsee.metadata" (list $ $protocol) | nindent 2 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- if eq $protocol "grpc" }}
          - {path: /, pathType: Prefix, backend: {service: {name: {{ $name }}-gateway, port: {name: grpc}}}}
          {{- else }}
          - {path: /v1, pathType: Prefix, backend: {service: {name: {{ $name }}-gateway, port: {name: http}}}}
          - {path: /api/public, pathType: Prefix, backend: {service: {name: {{ $name }}-gateway, port: {name: http}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: {{ $name }}-api, port: {name: http}}}}
          {{- end }}
{{- end }}
{{- end }}
