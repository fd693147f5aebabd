# Stands in for GKE's definition, with no schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backendconfigs.cloud.google.com}
spec:
  group: cloud.google.com
  scope: Namespaced
  names: {kind: BackendConfig, plural: backendconfigs}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
