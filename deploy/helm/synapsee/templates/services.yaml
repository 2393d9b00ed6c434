{{- range $service, $ports := include "synapsee.ports" . | fromYaml }}
{{- $values := get $.Values.services $service }}
{{- $this := list $ $service }}
{{- $takesRequests := has $service (list "gateway" "api") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "synapsee.metadata" $this | nindent 2 }}
spec:
  {{- /* The analyzer holds records back on purpose, so its lag is nothing to scale on. */}}
  {{- if or $takesRequests (eq $service "analyzer") (not $.Values.autoscaling.enabled) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "synapsee.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "synapsee.selector" $this | nindent 8 }}
      annotations: {{ toJson $.Values.pod.annotations }}
    spec:
      {{- include "synapsee.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "synapsee.selector" $this | nindent 14 }}
      containers:
        - name: {{ $service }}
          {{- if eq $service "gateway" }}
          args: [gateway, "--otlp-http=:{{ $ports.http }}", "--otlp-grpc=:{{ $ports.grpc }}"]
          {{- else }}
          args: [{{ $service }}, "--listen=:{{ $ports.http }}"]
          {{- end }}
          {{- include "synapsee.container" $ | nindent 10 }}
          {{- include "synapsee.env" $this | trim | nindent 10 }}
          resources: {{ toJson $values.resources }}
          ports:
            {{- range $name, $port := $ports }}
            - {name: {{ $name }}, containerPort: {{ $port }}}
            {{- end }}
          {{- /* A service listens only once its engines have answered. */}}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          {{- /* The API serves what it can while one engine is away, so it stays in its Service. */}}
          readinessProbe: {httpGet: {path: {{ eq $service "api" | ternary "/healthz" "/readyz" }}, port: http}, timeoutSeconds: 5}
          {{- if $takesRequests }}
          lifecycle: {preStop: {sleep: {seconds: 5}}} # until no new request is routed here
          {{- end }}
        {{- if and (eq $service "api") $.Values.falkordb.sandbox.enabled }}
        - name: falkordb-sandbox
          image: {{ quote $.Values.falkordb.sandbox.image }}
          command: [sh, -c, {{ $.Files.Get "files/sandbox.sh" | toJson }}]
          env:
            - {name: REDIS_ARGS, value: --bind 127.0.0.1 --port 6380}
          securityContext: {runAsUser: 999, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources: {{ toJson $.Values.falkordb.sandbox.resources }}
          lifecycle: {preStop: {sleep: {seconds: 15}}} # until the API has drained
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "synapsee.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "synapsee.selector" $this | nindent 4 }}
  ports:
    {{- range $name, $port := $ports }}
    - {name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }}, appProtocol: {{ eq $name "grpc" | ternary "kubernetes.io/h2c" "http" }}}
    {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "synapsee.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "synapsee.selector" $this | nindent 6 }}
{{- end }}
