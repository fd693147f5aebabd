apiVersion: slackwater.dev/v1alpha1
kind: Headroom
metadata: {name: steady}
spec:
  pod: {requests: {cpu: 100m}}
  pods: 2
---
apiVersion: slackwater.dev/v1alpha1
kind: Headroom
metadata: {name: once}
spec:
  pod: {requests: {cpu: 100m}}
  pods: 1
  mode: Once
  duration: 1h
