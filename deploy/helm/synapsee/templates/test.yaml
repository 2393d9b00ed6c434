{{- $name := include "synapsee.name" . }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "synapsee.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  {{- include "synapsee.pod" . | nindent 2 }}
  containers:
    - name: ready
      args:
        - probe
        {{- range $service, $ports := include "synapsee.ports" . | fromYaml }}
        - http://{{ $name }}-{{ $service }}:{{ $ports.http }}/readyz
        {{- end }}
      {{- include "synapsee.container" . | nindent 6 }}
      {{- include "synapsee.jobResources" . | nindent 6 }}
    - name: status
      args: [status, "--server=http://{{ $name }}-api:8080"]
      env:
        {{- include "synapsee.fromSecret" (list "SYNAPSEE_KEY" (include "synapsee.adminSecret" .) "admin-key") | nindent 8 }}
      {{- include "synapsee.container" . | nindent 6 }}
      {{- include "synapsee.jobResources" . | nindent 6 }}
