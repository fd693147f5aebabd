package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// UpgradeOptions say which nodes are upgraded, and where the platform's settings differ from its defaults.
type UpgradeOptions struct {
	// Nodes is empty for every pool.
	Nodes []string
	// Platform is nil to go by the nodes' labels, and each of the rest for the platform's own value.
	Platform                         *platform.Upgrade
	MaxSurge, MaxUnavailable         *intstr.IntOrString
	DrainTimeout, Retry, Pause, Boot *time.Duration
	Forces                           *bool

	Model Model
}

// ErrNoPlatform is for nodes that do not show who upgrades them.
var ErrNoPlatform = errors.New("say who upgrades them with --platform gke, eks, aks, karpenter or in-place")

// Upgrade plans the platform's own upgrade of some pools, one after another.
func Upgrade(ctx context.Context, snapshot *cluster.Snapshot, options UpgradeOptions) (*result.Plan, error) {
	plans, err := UpgradeEach(ctx, snapshot, options)
	if err != nil {
		return nil, err
	}
	return mergeUpgrades(plans), nil
}

// UpgradeEach has a plan for each pool. Each starts from the cluster as it is now.
func UpgradeEach(ctx context.Context, snapshot *cluster.Snapshot, options UpgradeOptions) ([]*result.Plan, error) {
	p, err := options.Model.premise(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	pools, err := poolsOf(&p, options)
	if err != nil {
		return nil, err
	}
	var upgrades []*upgrade
	for _, pool := range pools {
		u, err := newUpgrade(&p, pool, options)
		if err != nil {
			return nil, err
		}
		upgrades = append(upgrades, u)
	}
	w, err := p.load()
	if err != nil {
		return nil, err
	}
	plans := make([]*result.Plan, len(upgrades))
	for i, u := range upgrades {
		if plans[i], err = planUpgrade(ctx, w, u); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func planUpgrade(ctx context.Context, w *world, u *upgrade) (*result.Plan, error) {
	w.preemptedAnyway = nil // Each pool has other removals beside it.
	j, err := w.judge(ctx, u)
	if err != nil {
		return nil, err
	}
	more, err := adviseGrowth(ctx, u, j, u.names)
	if err != nil {
		return nil, err
	}
	plan, pool := planOf(j, "Upgrading "+u.title()+" "+u.manner(), more), poolUpgradeOf(j, u)
	pool.Verdict, pool.Certain = plan.Verdict, plan.Certain
	if plan.Seconds = nil; pool.Finishes {
		plan.Seconds = pool.Seconds
	}
	plan.NewNodes = append(plan.NewNodes, upgradedNodeRows(j, u)...)
	if err = tryChanges(ctx, j, u, &pool); err == nil {
		err = adviseGuard(ctx, j, u, plan.Findings, &pool)
	}
	plan.Upgrade = &result.Upgrade{Platform: u.Name, UpgradeEnd: pool.UpgradeEnd, Pools: []result.PoolUpgrade{pool}}
	return plan, err
}

// pool is nodes that one platform upgrades together.
type pool struct {
	platform *platform.Upgrade
	name     string
	nodes    []*corev1.Node
}

// poolsOf returns the pools by name. Where no node is named, it notes those that it leaves out.
func poolsOf(p *premise, options UpgradeOptions) ([]pool, error) {
	names, err := knownNodes(p.snapshot, options.Nodes)
	if err != nil {
		return nil, err
	}
	nodes, named := []*corev1.Node(p.snapshot.Nodes), len(names) > 0
	if named {
		nodes = slice.Map(names, p.snapshot.Node)
	}
	var unknown []ref.Object
	type key struct {
		platform *platform.Upgrade
		pool     string
	}
	keys := map[*corev1.Node]key{}
	for _, node := range nodes {
		shown := platform.UpgradeOf(node, p.snapshot.PodsOn(node.Name))
		switch chosen := cmp.Or(options.Platform, shown); {
		case chosen == nil:
			unknown = append(unknown, ref.To(node))
		case named:
			keys[node] = key{chosen, chosen.Pool(node)}
		default:
			keys[node] = key{chosen, cmp.Or(shown, chosen).Pool(node)}
		}
	}
	pools := slice.Map(slice.GroupBy(nodes, func(node *corev1.Node) key { return keys[node] }), func(nodes []*corev1.Node) pool {
		return pool{keys[nodes[0]].platform, keys[nodes[0]].pool, nodes}
	})
	slices.SortStableFunc(pools, func(a, b pool) int { return cmp.Compare(a.name, b.name) })
	switch platforms := slice.Distinct(slice.Map(pools, func(one pool) string { return one.platform.Name })); {
	case len(unknown) > 0 && named, len(pools) == 0:
		return nil, fmt.Errorf("the labels of %s show no platform: %w", english.List(unknown), ErrNoPlatform)
	case named && len(platforms) > 1:
		return nil, fmt.Errorf("the nodes are of several platforms, %s: choose the nodes of one, or name it with --platform", english.List(platforms))
	case len(unknown) > 0:
		p.findings = append(slices.Clip(p.findings), result.Finding{
			Code: result.NotPlanned, Severity: result.Warning, Objects: unknown,
			Message: fmt.Sprintf("The plan leaves out %s, whose labels show no platform.", english.List(unknown)),
			Remedy:  "To plan such nodes, name them and add --platform.",
		})
	}
	return pools, nil
}

// mergeUpgrades adds up the plans of some pools.
func mergeUpgrades(plans []*result.Plan) *result.Plan {
	all := plans[0]
	if len(plans) == 1 {
		return all
	}
	blocked := slices.ContainsFunc(plans, func(p *result.Plan) bool { return p.Certain && p.Verdict == result.Blocked })
	platforms := slice.Distinct(slice.Map(plans, func(p *result.Plan) string { return p.Upgrade.Platform }))
	all.Scenario, all.Upgrade.Platform = fmt.Sprintf("Upgrading %d pools in turn", len(plans)), strings.Join(platforms, ",")
	for _, p := range plans[1:] {
		all.Verdict, all.Doubts, all.Findings = max(all.Verdict, p.Verdict), append(all.Doubts, p.Doubts...), append(all.Findings, p.Findings...)
		all.Pods, all.NewNodes = append(all.Pods, p.Pods...), append(all.NewNodes, p.NewNodes...)
		all.Workloads, all.Nodes = append(all.Workloads, p.Workloads...), append(all.Nodes, p.Nodes...)
		all.Upgrade.Pools = append(all.Upgrade.Pools, p.Upgrade.Pools...)
		if all.AddNodes == nil && (p.AddNodes != nil || p.NodesNeeded == nil) {
			all.AddNodes, all.NodesNeeded, all.NodesLike = p.AddNodes, p.NodesNeeded, p.NodesLike
		}
		if before := all.Upgrade.UpgradeEnd; before.Finishes {
			if all.Upgrade.UpgradeEnd = p.Upgrade.UpgradeEnd; p.Upgrade.Seconds != nil {
				all.Upgrade.Seconds = new(*before.Seconds + *p.Upgrade.Seconds)
			}
		}
	}
	if all.Seconds = nil; all.Upgrade.Finishes {
		all.Seconds = all.Upgrade.Seconds
	}
	all.Doubts = append(all.Doubts, "each pool is planned from the cluster as it is now, but an earlier one may move pods onto it")
	if all.Doubts, all.Certain = slices.Compact(slices.Sorted(slices.Values(all.Doubts))), blocked; blocked {
		all.Doubts = []string{}
	}
	slices.SortStableFunc(all.Pods, func(a, b result.PodPlan) int { return ref.Compare(a.Pod, b.Pod) })
	all.Findings, all.Workloads = result.SortFindings(all.Findings), mergeWorkloads(all.Workloads)
	return all
}

// mergeWorkloads has each workload at its worst, with its downtime added up.
func mergeWorkloads(rows []result.WorkloadPlan) []result.WorkloadPlan {
	slices.SortStableFunc(rows, func(a, b result.WorkloadPlan) int {
		return cmp.Or(ref.Compare(a.Workload, b.Workload), cmp.Compare(a.ReadyLowest, b.ReadyLowest))
	})
	byWorkload := slice.GroupBy(rows, func(row result.WorkloadPlan) ref.Object { return row.Workload })
	return result.List(slice.Map(byWorkload, func(same []result.WorkloadPlan) result.WorkloadPlan {
		worst := same[0]
		for _, row := range same[1:] {
			worst.ReadyAfter, worst.Recovers, worst.Moves = min(worst.ReadyAfter, row.ReadyAfter), worst.Recovers && row.Recovers, max(worst.Moves, row.Moves)
			if worst.DownSeconds == nil || row.DownSeconds == nil {
				worst.DownSeconds = nil
			} else {
				worst.DownSeconds = new(*worst.DownSeconds + *row.DownSeconds)
			}
		}
		return worst
	}))
}
