package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// WithPlans is Run on the cluster as the model's manifests leave it, with the loss of its zones planned.
func WithPlans(ctx context.Context, snapshot *cluster.Snapshot, options Options, model plan.Model) (answer result.Audit, err error) {
	if len(model.Written)+len(model.Skipped) > 0 {
		if snapshot, options.given, err = apply(ctx, snapshot, model); err != nil {
			return answer, err
		}
	}
	options.Autoscaling = model.Autoscaling
	if !options.SkipZones {
		options.Zones, err = PlanZones(ctx, snapshot, plan.Model{Scheduler: model.Scheduler, Autoscaling: model.Autoscaling})
	}
	return Run(snapshot, options), err
}

// apply rolls the manifests out. With no nodes to do that on, they only take the place of their namesakes.
func apply(ctx context.Context, snapshot *cluster.Snapshot, model plan.Model) (applied *cluster.Snapshot, refusals []result.Finding, err error) {
	if len(snapshot.Nodes) == 0 {
		applied, err = snapshot.With(model.Manifests...), plan.CheckManifests(snapshot, model.Written)
	} else {
		applied, refusals, err = plan.Applied(ctx, snapshot, model)
	}
	if err != nil {
		return nil, nil, err
	}
	reading := applied.Reading
	reading.Origins = map[ref.Object]cluster.Origin{}
	maps.Copy(reading.Origins, snapshot.Origins)
	for _, m := range model.Written {
		reading.Origins[m.Ref] = m.Origin
	}
	return cluster.New(reading, applied.Objects()...), slices.Concat(model.Skipped, refusals), nil
}
