// Package differential holds plans against what really happens. For each seed, its test builds a
// random cluster on the lab, saves it, and drains it, loses nodes or applies manifests. The verdict
// and times of an independent observer are then compared with those planned from the saved cluster.
// More tests do the like for upgrades, and beside the real Karpenter for plans and for `why nodes`.
// docs/trust.md has the commands and the figures. Packages scenario and observer describe the clusters and the verdicts.
//
// # What is done
//
// A third of the seeds each get a drain, a loss and an apply. A third of the drains are rolling, and a third have a deadline of 5, 10 or 20 s.
//
//   - `slackwater drain` runs whatever its plan says, until it ends or can go no further.
//   - A rolling drain takes two to four nodes. Its --exec ends when the cluster rests, as it would during a reboot.
//     If the drain then waits for a pod that has no room, it is started again on the nodes that are left.
//   - In three losses of four the kubelets stop, and the real controllers taint the Nodes and evict their pods.
//     In the fourth the Nodes are deleted, and the test removes their pods and frees their disks at once.
//   - `kubectl apply` changes or adds one or two workloads. A new one has a readiness probe whose delay is its start-up time.
//
// The waits of a loss are shortened, and keep their order: a silent node is unready after 4 s and not 50, dead nodes are
// tainted together and not 10 s apart, and their pods tolerate that for 2 s and not 300. A seed starts again if the machine
// stalls so long that a living node is taken for dead, if a replacement lands on a dead one, or if it meets a pod or a disk
// of an earlier seed. The plan has no part in those decisions.
//
// # Times
//
// A plan's seconds are compared with the time until `drain` exits or, for a loss or an apply, until the last pod is created,
// Ready or gone. Its downSeconds are compared with the time in which the workload had no Ready pod, for each workload
// that loses one on either side. "For ever" is close only to itself. Outages are the downtimes that are above 0 and end, on both sides.
// The durations, and the hardest count of downtimes, leave out the times that are 0 on both sides, or "for ever" on both.
// With -twice, that count is held against how well a second run of the lab agrees with the first. Left out are placeholders, bare pods,
// the times of a drain that the lab's Job controller holds up through a fault of its own,
// the times of a loss that wait for a quota to be counted afresh, the duration of one in which a deleted Node had a disk,
// and the workloads of a drain that is rightly planned as blocked,
// since its plan goes on to show what never happens. State and recovers are reported for certain plans, and fail no test.
//
// The plan cannot see the waits that the lab shortens, so the test takes them off the planned time before it compares, and
// they do not widen the margin. A plan leaves out the time of --exec and of a reboot, so the observer stops its clock for those.
//
// # Beside Karpenter
//
// A cluster has three to seven nodes and one to three NodePools, with limits, taints, zones, weights and sizes. Karpenter
// launches the nodes that the seed names, and is stopped while the pods are placed and the cluster is saved.
//
//   - The drain is not Slackwater's, so that only the plan is judged. It cordons, and evicts a node's pods at once.
//     The cluster rests before a refused eviction is tried again, and before the next node.
//   - Where the kubelets stop, the test marks the nodes and their pods unready at once. Where the Nodes are deleted, their NodeClaims are too.
//   - A pod stayed Pending if Karpenter has since made two scheduling passes, and launched nothing.
//   - Karpenter spares a node that it has just moved pods to, and may not look again for 5 minutes. So the test of consolidation
//     restarts it until a fresh one removes nothing. A node that was replaced counts as removed.
package differential
