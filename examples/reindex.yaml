# A Job that outranks most of examples/shop.yaml, and wants more memory than any node there has free.
apiVersion: batch/v1
kind: Job
metadata: {name: reindex, namespace: shop}
spec:
  template:
    spec:
      priorityClassName: checkout
      restartPolicy: Never
      containers:
      - name: reindex
        image: example.com/reindex:1.0
        resources:
          requests: {cpu: "1", memory: 12Gi}
