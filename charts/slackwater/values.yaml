# docs/chart.md explains each value, and values.schema.json checks it.

image:
  repository: slackwater
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

controller:
  replicas: 2
  leaseDuration: 8s
  priorityClassName: system-cluster-critical
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  # Replaces the default, which prefers separate nodes that are not spot.
  affinity: {}
  podAnnotations: {}
