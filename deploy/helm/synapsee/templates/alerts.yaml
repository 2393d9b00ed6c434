{{- if .Values.alerts.enabled }}
{{- $name := include "synapsee.name" . }}
{{- $ours := printf `namespace=%q,job=~"%s-(gateway|decoder|parser|ingestor|analyzer|api)"` .Release.Namespace $name }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "synapsee.metadata" (list . "alerts") | nindent 2 }}
    {{- range $label, $value := .Values.alerts.labels }}
    {{ quote $label }}: {{ quote $value }}
    {{- end }}
spec:
  groups:
    - name: synapsee
      rules:
        - alert: SynapseeLostRecords
          expr: sum by (namespace, stage) (increase(synapsee_stage_trimmed_records_total{ {{- $ours -}} }[1h])) > 0
          labels: {severity: critical}
          annotations: {summary: Kafka deleted records before a stage read them.}
        - alert: SynapseeDeadLetters
          expr: sum by (namespace, stage) (increase(synapsee_stage_dead_letters_total{ {{- $ours -}} }[1h])) > 0
          labels: {severity: warning}
          annotations: {summary: A stage gave up on records. See synapsee dead-letters list.}
        - alert: SynapseeStageBehind
          expr: max by (namespace, stage) (synapsee_stage_age_seconds{ {{- $ours -}} }) > 300
          for: 5m
          labels: {severity: warning}
          annotations: {summary: A stage works on records that are over five minutes old.}
        - alert: SynapseeGraphAway
          expr: min by (namespace) (synapsee_graph_up{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "FalkorDB does not answer. Ingest goes on, and the graph will catch up."}
        - alert: SynapseeAnalysisBehind
          expr: max by (namespace) (synapsee_analyzer_overdue_seconds{ {{- $ours -}} }) > 900
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Quiet sessions wait for analysis. Add analyzers, or raise analyze-share."}
        - alert: SynapseeGatewayRefusing
          expr: sum by (namespace) (rate(synapsee_gateway_request_seconds_count{ {{- $ours -}} ,status="503"}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations: {summary: "The gateway tells senders to wait: Kafka is away, or the backlog is at its bound."}
        {{- range $service, $_ := .Values.services }}
        - alert: SynapseeServiceDown
          expr: absent(up{namespace={{ quote $.Release.Namespace }},job="{{ $name }}-{{ $service }}"} == 1)
          for: 5m
          labels: {severity: critical, service: {{ $service }}}
          annotations: {summary: No {{ $service }} process answers.}
        {{- end }}
{{- end }}
