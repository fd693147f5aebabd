{{- $part := list $ "monitoring" }}
{{- $metadata := include "slackwater.metadata" $part | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels (default dict .Values.monitoring.labels) }}
{{- if .Values.monitoring.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: slackwater}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
