apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: web}
spec:
  healthCheck: {checkIntervalSec: 5, timeoutSec: 10, requestPath: /healthz}
