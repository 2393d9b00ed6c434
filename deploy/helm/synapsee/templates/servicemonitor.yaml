{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "synapsee.metadata" (list . "metrics") | nindent 2 }}
    {{- range $label, $value := .Values.serviceMonitor.labels }}
    {{ quote $label }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "synapsee.release" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics}
{{- end }}
