package report

import (
	"slices"
	"strings"

	"github.com/slackwater-dev/slackwater/internal/result"
)

// inManifests are the codes whose own remedy is a change to the manifests of the finding's namespace.
var inManifests = []result.Code{
	result.PDBOverlap, result.PDBNeverAllows, result.PDBUnhealthy, result.PDBNoScale, result.PDBSelectsNothing,
	result.SingleReplica, result.OneFailureDomain, result.AllOnSpot, result.Outage, result.NeedsLostNode, result.MayGoDown,
	result.PodRefused, result.InputInvalid, result.BlocksScaleDown, result.DataLeftBehind,
	result.LBFasterThanProbe, result.LBCheckInvalid, result.PreStopExceedsGrace, result.PreStopMissing,
	result.PlaceholderUnusable, result.PlaceholderSlowExit, result.PlaceholderJobCollapses,
	result.ZoneLoss, result.SpreadBlocksRecovery, result.WebhookOnePod,
}

// teamRemedies take the place of those that need a flag of ours, a node, or an object that is not the team's.
var teamRemedies = map[result.Code]string{
	result.GraceExceedsNotice:      "Make it stop within that time and lower terminationGracePeriodSeconds, or keep it off spot nodes.",
	result.JobFails:                "Give the Job a podFailurePolicy that ignores DisruptionTarget.",
	result.UnmanagedPod:            "Run it from a Deployment or a Job, or delete it.",
	result.DoNotDisrupt:            "Take the annotation off the pod template, or put it only on pods that finish.",
	result.QuotaExceeded:           "Lower the requests, the replicas or the rollout's maxSurge, so that they fit the quota.",
	result.PriorityClassMissing:    "Set priorityClassName to a class that exists, or leave it out.",
	result.OutrankedByDefaultClass: "If it should come first, set priorityClassName to a class above the default one, and restart it.",
	result.PlaceholderBelowCutoff:  "Set their priorityClassName to a class at or above the autoscaler's cutoff.",
	result.BudgetOverridden:        "Let its PodDisruptionBudget allow more evictions, or run more replicas.",
	result.UpgradeFails:            "Let its pods leave sooner: allow more evictions in its PodDisruptionBudget, or shorten its preStop hook.",
	result.RolloutStuck:            "Repair its new pods if they are not Ready. Otherwise set maxUnavailable: 1 in its strategy, or use Recreate.",
}

// remedyInManifests is "" if only the cluster's operators can act. So it is for a code that is not listed here.
func remedyInManifests(f result.Finding) string {
	switch {
	case clusterWide(f) || f.NeedsNodes:
		return ""
	case f.Code == result.NoRoom && strings.Contains(f.Remedy, "nodeTaintsPolicy"):
		return "Set nodeTaintsPolicy: Honor in its topology spread, or whenUnsatisfiable: ScheduleAnyway."
	case slices.Contains(inManifests, f.Code):
		return strings.TrimSuffix(f.Remedy, f.ForOperators)
	}
	return teamRemedies[f.Code]
}
