{{/* One node with a volume, and its Service. Takes a dict: root, name, user, port and volumes. "synapsee.trial.<name>" is the rest of its container. */}}
{{- define "synapsee.trialEngine" -}}
{{- $this := list .root .name }}
{{- $values := (get .root.Values .name).trial }}
apiVersion: v1
kind: Service
metadata:
  {{- include "synapsee.metadata" $this | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "synapsee.selector" $this | nindent 4 }}
  ports:
    - {name: engine, port: {{ .port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "synapsee.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "synapsee.name" .root }}-{{ .name }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "synapsee.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "synapsee.selector" $this | nindent 8 }}
    spec:
      {{- include "synapsee.podSecurity" .user | nindent 6 }}
      {{- include "synapsee.pullSecrets" .root | nindent 6 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: {{ .name }}
          image: {{ quote $values.image }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources: {{ toJson $values.resources }}
          ports:
            - {name: engine, containerPort: {{ .port }}}
          {{- include (print "synapsee.trial." .name) .root | nindent 10 }}
      {{- with .volumes }}
      volumes: {{ toJson . }}
      {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $values.storage }}}}
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
{{- end }}
