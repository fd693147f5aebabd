---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodedisruptions.slackwater.dev
spec:
  group: slackwater.dev
  names:
    categories:
    - slackwater
    kind: NodeDisruption
    listKind: NodeDisruptionList
    plural: nodedisruptions
    shortNames:
    - nd
    singular: nodedisruption
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .spec.cause
      name: Cause
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.summary
      name: Stops
      type: string
    - description: Seconds for which the node was silent
      jsonPath: .status.downSeconds
      name: Down
      type: integer
    - jsonPath: .spec.deadline
      name: Deadline
      priority: 1
      type: string
    - jsonPath: .spec.dryRun
      name: Dry-Run
      priority: 1
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeDisruption records one incident on one node, and is kept after the node
          is gone. The controller writes it; creating one does nothing.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NodeDisruptionSpec says what happened to which machine.
            properties:
              bootID:
                description: BootID is the boot that the incident ended, or threatened.
                type: string
              cause:
                description: Cause is what began an incident.
                enum:
                - Preemption
                - Maintenance
                - Restart
                - Lost
                type: string
              deadline:
                description: Deadline is when the notice said that the machine would
                  stop.
                format: date-time
                type: string
              dryRun:
                description: DryRun is true if the controller only recorded what it
                  would have done.
                type: boolean
              nodeName:
                minLength: 1
                type: string
              noticeID:
                description: NoticeID is the id of that notice.
                type: string
              providerID:
                type: string
            required:
            - cause
            - nodeName
            type: object
          status:
            description: Status is not a subresource, so that an incident and its
              pods are stored in one write.
            properties:
              downAt:
                description: |-
                  DownAt is the node's last heartbeat. It is unset if the node came back
                  before Kubernetes missed it.
                format: date-time
                type: string
              downSeconds:
                description: DownSeconds is the time from DownAt to the node's return.
                format: int64
                type: integer
              endedAt:
                description: EndedAt is when the incident reached its present phase,
                  unless that is Noticed.
                format: date-time
                type: string
              newBootID:
                description: NewBootID is the boot with which the node returned.
                type: string
              noticedAt:
                description: NoticedAt is when the controller learnt of the incident.
                format: date-time
                type: string
              phase:
                description: Phase is where an incident stands.
                enum:
                - Noticed
                - Cancelled
                - Gone
                - Returned
                type: string
              pods:
                items:
                  description: PodStop is what an incident did to one pod.
                  properties:
                    daemon:
                      description: Daemon is true for a DaemonSet's pod or a static
                        one, which no drain removes.
                      type: boolean
                    deletedAt:
                      description: DeletedAt is when the pod was evicted or deleted,
                        and GraceSeconds the time that it was given.
                      format: date-time
                      type: string
                    graceSeconds:
                      format: int64
                      type: integer
                    pod:
                      description: Pod is namespace/name.
                      type: string
                    restartCount:
                      description: RestartCount is the sum over its containers, before
                        the incident.
                      format: int32
                      type: integer
                    restarted:
                      description: Restarted is true if the same Pod object outlived
                        its containers.
                      type: boolean
                    signalBy:
                      description: |-
                        SignalBy is the last moment at which the pod could be signalled and still
                        have its grace period. It is unset without a notice.
                      format: date-time
                      type: string
                    silent:
                      description: Silent is true if it runs again, and its restart
                        count does not show it.
                      type: boolean
                    startedAt:
                      description: StartedAt is when the pod's newest container had
                        started, before the incident.
                      format: date-time
                      type: string
                    stop:
                      description: Stop is how a pod's containers ended.
                      enum:
                      - Graceful
                      - CutShort
                      - NoSignal
                      - Unknown
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                  required:
                  - pod
                  - stop
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              summary:
                description: Summary counts the pods by how they stopped.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
