{{- $part := list $ "headroom" }}
{{- $class := .Values.headroom.priorityClass }}
{{- if $class.create }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ $class.name | quote }}
  labels: {{- include "slackwater.labels" $part | nindent 4 }}
value: {{ int $class.value }}
preemptionPolicy: Never
globalDefault: false
description: Placeholders, which hold room until a real pod takes it.
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "slackwater.clusterMetadata" $part | nindent 2 }}
rules:
  - {apiGroups: [slackwater.dev], resources: [headrooms], verbs: [list, watch]}
  - {apiGroups: [slackwater.dev], resources: [headrooms/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "slackwater.clusterMetadata" $part | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slackwater-headroom}
subjects: {{- include "slackwater.subjects" (list $ "controller") | nindent 2 }}
{{- if not .Values.controller.dryRun }}
---
# The controller can make placeholders in this namespace, and nothing in any other.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "slackwater.metadata" $part | nindent 2 }}
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "slackwater.metadata" $part | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: slackwater-headroom}
subjects: {{- include "slackwater.subjects" (list $ "controller") | nindent 2 }}
{{- end }}
