{{- if .Values.autoscaling.enabled }}
{{- $kafka := .Values.kafka }}
{{- $name := include "synapsee.name" . }}
{{- $authenticates := or $kafka.existingSecret $kafka.caSecret $kafka.certSecret }}
{{- if $kafka.trial.enabled }}
{{- fail "autoscaling needs kafka.brokers: KEDA cannot reach the trial Kafka." }}
{{- end }}
{{- if has $kafka.sasl (list "oauthbearer" "aws-msk-iam") }}
{{- fail "autoscaling cannot pass this kafka.sasl on to KEDA: turn it off, and make ScaledObjects of your own." }}
{{- end }}
{{- if $authenticates }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "synapsee.metadata" (list . "kafka") | nindent 2 }}
spec:
  secretTargetRef:
    {{- with $kafka.existingSecret }}
    - {parameter: username, name: {{ quote . }}, key: username}
    - {parameter: password, name: {{ quote . }}, key: password}
    {{- end }}
    {{- with $kafka.caSecret }}
    - {parameter: ca, name: {{ quote . }}, key: ca.crt}
    {{- end }}
    {{- with $kafka.certSecret }}
    - {parameter: cert, name: {{ quote . }}, key: tls.crt}
    - {parameter: key, name: {{ quote . }}, key: tls.key}
    {{- end }}
{{- end }}
{{- range $service, $stages := dict "decoder" (list "decoder" "raw-writer") "parser" (list "parser") "ingestor" (list "ingestor") }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "synapsee.metadata" (list $ $service) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}-{{ $service }}}
  minReplicaCount: {{ (get $.Values.services $service).replicas }}
  maxReplicaCount: {{ $.Values.autoscaling.maxReplicas }}
  triggers:
    {{- range $stages }}
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: synapsee.{{ . }} # with no topic named, all that the group reads count
        lagThreshold: {{ int $.Values.autoscaling.lagPerReplica | quote }}
        offsetResetPolicy: earliest
        tls: {{ if or $kafka.tls $kafka.caSecret $kafka.certSecret }}enable{{ else }}disable{{ end }}
        {{- if $kafka.existingSecret }}
        sasl: {{ get (dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512") $kafka.sasl }}
        {{- end }}
      {{- if $authenticates }}
      authenticationRef: {name: {{ $name }}-kafka}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
