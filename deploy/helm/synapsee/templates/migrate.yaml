apiVersion: batch/v1
kind: Job
metadata:
  {{- include "synapsee.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    {{- /* A trial engine does not exist before its release does. The services then migrate it, and this confirms that. */}}
    helm.sh/hook: {{ if include "synapsee.anyTrial" . }}post-install,post-upgrade{{ else }}pre-install,pre-upgrade{{ end }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      labels:
        {{- include "synapsee.selector" (list . "migrate") | nindent 8 }}
      annotations: {{ toJson .Values.pod.annotations }}
    spec:
      restartPolicy: Never
      {{- include "synapsee.pod" . | nindent 6 }}
      containers:
        - name: migrate
          args: [migrate]
          {{- include "synapsee.container" . | nindent 10 }}
          {{- include "synapsee.env" (list . "migrate") | trim | nindent 10 }}
          {{- include "synapsee.jobResources" . | nindent 10 }}
