# A pod that waits for a node in examples/shop.yaml. Give both files with --from.
apiVersion: v1
kind: Pod
metadata: {name: import, namespace: shop}
spec:
  priority: 0
  containers:
  - {name: import, image: example.com/import:1.0, resources: {requests: {cpu: 500m, memory: 11Gi}}}
status: {phase: Pending}
