// Package report asks every question about a cluster, for the HTML page.
package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/audit"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/incident/restarts"
	"github.com/slackwater-dev/slackwater/internal/inventory"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sizing"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Options are what a report takes besides the cluster.
type Options struct {
	// Title names the cluster, and Version the program.
	Title, Version string
	Model          plan.Model
	// Audit's Namespace makes the whole report about that namespace.
	Audit audit.Options
	// By, if set, groups the fixes by owner, as inventory.OwnersBy takes it.
	By string
	// Since, which may be nil, is an earlier snapshot against which restarts are certain.
	Since *cluster.Snapshot
}

// Build asks every question.
func Build(ctx context.Context, snapshot *cluster.Snapshot, options Options) (*result.Report, error) {
	owners, err := inventory.OwnersBy(cmp.Or(options.By, inventory.ByNamespace), snapshot)
	if err != nil {
		return nil, err
	}
	r := &result.Report{
		Title: options.Title, Version: options.Version, Namespace: options.Audit.Namespace, By: options.By,
		ServerVersion: snapshot.ServerVersion, TakenAt: snapshot.TakenAt, Zones: zonesOf(snapshot),
	}
	if err := addLosses(ctx, r, snapshot, options); err != nil {
		return nil, err
	}
	addUpgrades(ctx, r, snapshot, options.Model)
	addNodes(r, snapshot, options.Audit.Spot)
	addWorkloads(r, snapshot, owners)
	r.Restarts = restarts.Find(snapshot, restarts.Options{Since: options.Since, Namespace: r.Namespace})

	options.Audit.Zones = r.ZoneLosses
	audited := audit.Run(snapshot, options.Audit)
	r.Silenced = audited.Silenced
	r.Caveats = result.SortFindings(slices.Concat(r.Caveats, slice.Where(audited.Findings, aboutInput)))
	findings := withPlanned(slices.DeleteFunc(audited.Findings, aboutInput), r.Workloads)
	if r.Namespace != "" {
		findings = teamOf(snapshot, r.Namespace).narrow(r, findings)
	}
	addFixes(r, snapshot, findings, owners)
	return r, cmp.Or(addSizing(r, snapshot), ctx.Err())
}

func addLosses(ctx context.Context, r *result.Report, snapshot *cluster.Snapshot, options Options) (err error) {
	if r.NodeLosses, err = plan.EachLoss(ctx, snapshot, plan.EachNode, options.Model); err != nil {
		return err
	}
	r.Caveats = r.NodeLosses.Findings
	if len(r.Zones) > 1 && !options.Audit.SkipZones {
		if r.ZoneLosses, err = plan.EachLoss(ctx, snapshot, plan.EachZone, options.Model); err != nil {
			return err
		}
		r.Caveats = slices.Concat(r.Caveats, r.ZoneLosses.Findings)
	}
	return nil
}

func aboutInput(f result.Finding) bool {
	return f.Code == result.InputIncomplete || f.Code == result.InputDuplicate
}

// addSizing gives each workload one number of replicas: if a fix raises them, the total that sizing would split is about to change.
func addSizing(r *result.Report, snapshot *cluster.Snapshot) error {
	sized, err := sizing.All(snapshot, r.Namespace, sizing.Given{})
	if err != nil {
		return err
	}
	raised := map[ref.Object]bool{}
	for _, group := range r.Fixes {
		for _, fix := range group.Fixes {
			raised[fix.Workload] = hasCode(fix.Findings, result.SingleReplica, result.PDBNeverAllows)
		}
	}
	for _, split := range sized.Workloads {
		if raised[split.Workload] {
			r.TooFew = append(r.TooFew, split.Workload)
		} else {
			r.Splits = append(r.Splits, split)
		}
	}
	return nil
}
