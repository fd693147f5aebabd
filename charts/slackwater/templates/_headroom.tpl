{{/* The controller's flags for Headrooms. */}}
{{- define "slackwater.headroomArgs" -}}
{{- with .Values.headroom -}}
- {{ printf "--placeholder-class=%s" .priorityClass.name | quote }}
- {{ printf "--placeholder-image=%s" .image | quote }}
- --autoscaler-cutoff={{ int .autoscalerCutoff }}
- --autoscaler-wait={{ .autoscalerWait }}
{{- with .prices.cpu }}
- --price-per-cpu={{ . }}
{{- end }}
{{- with .prices.gib }}
- --price-per-gib={{ . }}
{{- end }}
{{- range $type, $price := .prices.nodes }}
- {{ printf "--price-per-node=%s=%v" $type $price | quote }}
{{- end }}
{{- end }}
{{- end }}
