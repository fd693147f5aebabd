# As the first release writes it. Every later one must read it: never edit this file.
apiVersion: slackwater.dev/v1alpha1
kind: NodeDisruption
metadata:
  name: pool-a-x7k2-5f0c91d2
spec:
  nodeName: pool-a-x7k2
  cause: Preemption
  deadline: "2026-01-05T10:00:30Z"
  noticeID: gce-preempted
  bootID: 4ac707ea-7d8e-4e33-b8a1-0c2f6d1e9a10
  providerID: gce://project/zone-a/pool-a-x7k2
  dryRun: true
status:
  phase: Returned
  noticedAt: "2026-01-05T10:00:00Z"
  downAt: "2026-01-05T10:00:25Z"
  endedAt: "2026-01-05T10:02:00Z"
  downSeconds: 95
  newBootID: e11817c2-f68c-4530-b4d7-7b3a5c8e2f44
  summary: 1 Graceful, 1 CutShort, 1 NoSignal, 1 Unknown
  pods:
    - pod: kube-system/logs-9wq4d
      uid: 0b6c1f6e-5a53-4d0e-9c55-1f1b0d7a0001
      stop: NoSignal
      daemon: true
      startedAt: "2026-01-05T08:00:04Z"
      restarted: true
      silent: true
    - pod: shop/cart-0
      uid: 0b6c1f6e-5a53-4d0e-9c55-1f1b0d7a0002
      stop: CutShort
      startedAt: "2026-01-05T08:10:00Z"
      signalBy: "2026-01-05T09:59:27Z"
      deletedAt: "2026-01-05T10:00:01Z"
      graceSeconds: 28
    - pod: shop/db-0
      uid: 0b6c1f6e-5a53-4d0e-9c55-1f1b0d7a0003
      stop: NoSignal
      startedAt: "2026-01-05T09:30:00Z"
      restartCount: 2
      signalBy: "2026-01-05T09:59:57Z"
      restarted: true
    - pod: shop/search-0
      uid: 0b6c1f6e-5a53-4d0e-9c55-1f1b0d7a0004
      stop: Unknown
      startedAt: "2026-01-05T08:10:00Z"
      signalBy: "2026-01-05T10:00:26Z"
      deletedAt: "2026-01-05T10:00:26Z"
      graceSeconds: 1
    - pod: shop/web-1
      uid: 0b6c1f6e-5a53-4d0e-9c55-1f1b0d7a0005
      stop: Graceful
      startedAt: "2026-01-05T08:10:00Z"
      signalBy: "2026-01-05T10:00:17Z"
      deletedAt: "2026-01-05T10:00:01Z"
      graceSeconds: 10
