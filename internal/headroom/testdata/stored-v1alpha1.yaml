# What the first release leaves in a cluster. Every later one must read it, and carry on from it. Never edit it.
apiVersion: v1
items:
- apiVersion: slackwater.dev/v1alpha1
  kind: Headroom
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"slackwater.dev/v1alpha1","kind":"Headroom","metadata":{"annotations":{},"name":"launch"},"spec":{"doNotDisrupt":true,"duration":"10h","mode":"Once","pod":{"namespace":"shop","requests":{"cpu":"250m","memory":"1Gi"},"tolerations":[{"key":"launch","operator":"Exists"}]},"pods":10}}
    creationTimestamp: "2026-12-25T21:09:29Z"
    generation: 1
    name: launch
    resourceVersion: "469"
    uid: 3e46a657-6428-4695-a2c4-a81d9d1b1c9e
  spec:
    doNotDisrupt: true
    duration: 10h
    mode: Once
    pod:
      namespace: shop
      requests:
        cpu: 250m
        memory: 1Gi
      tolerations:
      - key: launch
        operator: Exists
    pods: 10
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T21:09:35Z"
      message: 6 more pods can start now.
      observedGeneration: 1
      reason: Usable
      status: "True"
      type: Ready
    desired: 6
    endsAt: "2026-12-26T07:09:29Z"
    filledAt: "2026-12-25T21:09:30Z"
    observedGeneration: 1
    reserved: 6
    usable: 6
- apiVersion: slackwater.dev/v1alpha1
  kind: Headroom
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"slackwater.dev/v1alpha1","kind":"Headroom","metadata":{"annotations":{},"name":"web"},"spec":{"maxPods":50,"percent":50,"scaleDownDelay":"10m","windows":[{"duration":"2h","pods":20,"schedule":"30 8 * * 1-5","timeZone":"Asia/Tokyo"}],"workload":{"kind":"Deployment","name":"web","namespace":"shop"}}}
    creationTimestamp: "2026-12-25T21:09:29Z"
    generation: 1
    name: web
    resourceVersion: "452"
    uid: 1547da2d-b5f0-4e64-b95b-2805ed478656
  spec:
    maxPods: 50
    mode: Steady
    percent: 50
    scaleDownDelay: 10m
    windows:
    - duration: 2h
      pods: 20
      schedule: 30 8 * * 1-5
      timeZone: Asia/Tokyo
    workload:
      kind: Deployment
      name: web
      namespace: shop
  status:
    baseline: 5
    conditions:
    - lastTransitionTime: "2026-12-25T21:09:31Z"
      message: 5 more pods can start now.
      observedGeneration: 1
      reason: Usable
      status: "True"
      type: Ready
    desired: 5
    lowerSince: "2026-12-25T21:09:33Z"
    nextWindow: "2026-12-27T23:30:00Z"
    observedGeneration: 1
    reserved: 5
    usable: 5
    warm: 4
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"web","namespace":"shop"},"spec":{"replicas":10,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"example.invalid/web","name":"web","resources":{"requests":{"cpu":"500m","memory":"256Mi"}}}],"topologySpreadConstraints":[{"labelSelector":{"matchLabels":{"app":"web"}},"matchLabelKeys":["pod-template-hash"],"maxSkew":1,"topologyKey":"topology.kubernetes.io/zone","whenUnsatisfiable":"DoNotSchedule"}]}}}}
    creationTimestamp: "2026-12-25T21:09:28Z"
    generation: 2
    name: web
    namespace: shop
    resourceVersion: "451"
    uid: e9d5fd18-239d-4fe4-af73-4a5ce4896fbe
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: example.invalid/web
          imagePullPolicy: Always
          name: web
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app: web
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-25T21:09:29Z"
      lastUpdateTime: "2026-12-25T21:09:29Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-25T21:09:28Z"
      lastUpdateTime: "2026-12-25T21:09:29Z"
      message: ReplicaSet "web-5bf8c7ddb8" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      slackwater.dev/revision: b169c0085a
    creationTimestamp: "2026-12-25T21:09:30Z"
    generation: 1
    labels:
      slackwater.dev/headroom: web
    name: headroom-web-c744e05896
    namespace: slackwater
    ownerReferences:
    - apiVersion: slackwater.dev/v1alpha1
      controller: true
      kind: Headroom
      name: web
      uid: 1547da2d-b5f0-4e64-b95b-2805ed478656
    resourceVersion: "402"
    uid: 999a9fd4-3f4c-49e9-a691-2dc4dd60efb3
  spec:
    progressDeadlineSeconds: 2147483647
    replicas: 5
    revisionHistoryLimit: 0
    selector:
      matchLabels:
        slackwater.dev/headroom: web
        slackwater.dev/headroom-part: c744e05896
    strategy:
      type: Recreate
    template:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
        labels:
          slackwater.dev/headroom: web
          slackwater.dev/headroom-part: c744e05896
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.k8s.io/pause:3.10
          imagePullPolicy: IfNotPresent
          name: pause
          resources:
            limits:
              cpu: 500m
              memory: 288Mi
            requests:
              cpu: 500m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: false
        priorityClassName: slackwater-placeholder
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext:
          runAsNonRoot: true
          runAsUser: 65535
          seccompProfile:
            type: RuntimeDefault
        terminationGracePeriodSeconds: 0
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              slackwater.dev/headroom: web
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
  status:
    availableReplicas: 5
    conditions:
    - lastTransitionTime: "2026-12-25T21:09:32Z"
      lastUpdateTime: "2026-12-25T21:09:32Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    observedGeneration: 1
    readyReplicas: 5
    replicas: 5
    updatedReplicas: 5
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: "2026-12-25T21:09:30Z"
    generation: 1
    labels:
      slackwater.dev/headroom: launch
    name: headroom-launch-95cd87a0fc
    namespace: slackwater
    ownerReferences:
    - apiVersion: slackwater.dev/v1alpha1
      controller: true
      kind: Headroom
      name: launch
      uid: 3e46a657-6428-4695-a2c4-a81d9d1b1c9e
    resourceVersion: "474"
    uid: ebacd773-dd7a-4ada-ac95-e78996d068dd
  spec:
    activeDeadlineSeconds: 35999
    backoffLimit: 2147483647
    backoffLimitPerIndex: 0
    completionMode: Indexed
    completions: 10
    manualSelector: false
    parallelism: 10
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: ebacd773-dd7a-4ada-ac95-e78996d068dd
    suspend: false
    template:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          karpenter.sh/do-not-disrupt: "true"
        labels:
          batch.kubernetes.io/controller-uid: ebacd773-dd7a-4ada-ac95-e78996d068dd
          batch.kubernetes.io/job-name: headroom-launch-95cd87a0fc
          controller-uid: ebacd773-dd7a-4ada-ac95-e78996d068dd
          job-name: headroom-launch-95cd87a0fc
          slackwater.dev/headroom: launch
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.k8s.io/pause:3.10
          imagePullPolicy: IfNotPresent
          name: pause
          resources:
            limits:
              cpu: 250m
              memory: 1056Mi
            requests:
              cpu: 250m
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: false
        priorityClassName: slackwater-placeholder
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext:
          runAsNonRoot: true
          runAsUser: 65535
          seccompProfile:
            type: RuntimeDefault
        terminationGracePeriodSeconds: 0
        tolerations:
        - key: launch
          operator: Exists
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
  status:
    active: 6
    failed: 4
    failedIndexes: 0-3
    ready: 6
    startTime: "2026-12-25T21:09:30Z"
    terminating: 0
    uncountedTerminatedPods: {}
kind: List
metadata:
  resourceVersion: ""
