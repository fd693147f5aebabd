package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/order"
	"github.com/slackwater-dev/slackwater/internal/plan"
)

// drainFlags are shared by drain and plan drain.
type drainFlags struct {
	filter                          order.Filter
	podSelector                     selectorFlag
	gracePeriod, skipWaitForDelete  int
	disableEviction, surge, reserve bool
	deadline                        time.Duration
}

func addDrainFlags(cmd *cobra.Command) *drainFlags {
	f, flags := &drainFlags{}, cmd.Flags()
	flags.BoolVar(&f.filter.Force, "force", false, "Delete pods that have no controller")
	flags.BoolVar(&f.filter.IgnoreDaemonSets, "ignore-daemonsets", false, "Leave DaemonSet pods running")
	flags.BoolVar(&f.filter.DeleteEmptyDirData, "delete-emptydir-data", false, "Evict pods although their emptyDir data is lost")
	flags.Var(&f.podSelector, "pod-selector", "Remove only the pods with these labels")
	flags.IntVar(&f.gracePeriod, "grace-period", -1, "`SECONDS` that each pod gets to stop; if negative, its own period")
	flags.IntVar(&f.skipWaitForDelete, "skip-wait-for-delete-timeout", 0, "Ignore pods that should have been gone for so many `SECONDS`")
	flags.BoolVar(&f.disableEviction, "disable-eviction", false, "Delete pods rather than evict them, which ignores their budgets")
	flags.BoolVar(&f.surge, "surge", false, "Start a Deployment pod's replacement first, and evict when it is Ready")
	flags.BoolVar(&f.reserve, "reserve", false, "Where room is short, first ask the node autoscaler for it with placeholders")
	flags.DurationVar(&f.deadline, "deadline", 0, "The nodes die after this long: budgets hold until the last moment that lets each pod stop")
	return f
}

func (f *drainFlags) check() error {
	if f.deadline != 0 && f.gracePeriod == 0 {
		return errors.New("--grace-period 0 would remove pods that still run: under --deadline, give at least 1")
	}
	return nil
}

func (f *drainFlags) planOptions(nodes []string, now time.Time, model plan.Model) plan.DrainOptions {
	options := plan.DrainOptions{Nodes: nodes, Filter: f.filter, Surge: f.surge, Reserve: f.reserve, Model: model}
	options.Filter.PodSelector, options.Filter.SkipWaitForDelete = f.podSelector.Selector, time.Duration(f.skipWaitForDelete)*time.Second
	options.Policy.DisableEviction = f.disableEviction
	if f.gracePeriod >= 0 {
		options.Policy.GracePeriod = new(time.Duration(f.gracePeriod) * time.Second)
	}
	if f.deadline > 0 {
		options.Policy.Deadline = now.Add(f.deadline)
	}
	return options
}
