package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/audit"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/inventory"
	"github.com/slackwater-dev/slackwater/internal/output/sarif"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find the settings that will hurt in a disruption",
		Long: `Check budgets, priority classes, quotas, placement, placeholders and load-balancer timing, in manifests,
a dump or a live cluster. In a cluster, also check what the loss of each zone does.
The exit code is 1 if a finding reaches --fail-on, which is error by default.

To accept a finding, annotate its object with ` + result.IgnoreAnnotation + `: CODE[,CODE].`,
		Example: `  slackwater audit -n shop
  helm template ./chart | slackwater audit --from -
  slackwater audit --from manifests/ -o sarif > audit.sarif
  slackwater audit --from cluster.json -f rendered.yaml --only-new --fail-on warning`,
		Args: noArguments("--from"),
	}
	input := addSchedulerFlag(cmd, addClusterFlags(cmd))
	cmd.Flags().StringArrayVarP(&input.manifests, "filename", "f", nil, applyFirstUsage)
	addOnlyNewFlag(cmd, input)
	auditOptions, by, output := addAuditFlags(cmd, input.clusterFlags), addByFlag(cmd), addOutputFlag(cmd, "markdown", "sarif")
	failOn := addWordFlag(cmd, "fail-on", "", "Exit 1 if a finding has this severity or a worse one", string(result.Error), string(result.Warning), "never")
	describeNamespace(cmd, "Show only this namespace's findings, except with --only-new; also the namespace of manifests that state none")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		answer, err := runAudit(cmd, input, auditOptions(), by.text)
		if err != nil {
			return err
		}
		if output.text == "sarif" {
			err = sarif.Write(cmd.OutOrStdout(), *answer, version())
		} else {
			err = printResult(cmd, output, *answer, text.Audit)
		}
		if err == nil && answer.Reaches(result.Severity(failOn.text)) {
			return exitError{code: ExitNo}
		}
		return err
	}
	return cmd
}

func runAudit(cmd *cobra.Command, input *modelFlags, options audit.Options, by string) (*result.Audit, error) {
	model, err := input.model(cmd)
	if err != nil {
		return nil, err
	}
	checks := []check{model.Autoscaling.Check}
	if !slices.ContainsFunc(model.Manifests, func(o cluster.Object) bool { return o.GetNamespace() == options.Namespace }) {
		checks = append(checks, input.checkNamespace)
	}
	snapshot, err := input.read(cmd, checks...)
	if errors.Is(err, errNoCluster) && len(input.manifests) > 0 {
		return nil, fmt.Errorf("%w\n-f is a change to a cluster. To audit manifests alone, give them to --from", err)
	} else if err != nil {
		return nil, err
	}
	owners, err := inventory.OwnersBy(by, snapshot, model.Manifests...)
	if err != nil {
		return nil, err
	}
	if input.onlyNew {
		options.Namespace = "" // A change can hurt another namespace.
	}
	ask := func(m plan.Model) (*result.Audit, error) {
		answer, err := audit.WithPlans(cmd.Context(), snapshot, options, m)
		owners.Mark(answer.Findings)
		return &answer, err
	}
	written := slice.Map(model.Written, func(m cluster.Manifest) ref.Object { return m.Ref })
	return await(cmd, "Auditing", func() (*result.Audit, error) {
		return withChange(input, model, ask, func(after, before *result.Audit) { after.KeepNew(*before, written) })
	})
}

// addAuditFlags returns what gives the options, once the flags are parsed.
func addAuditFlags(cmd *cobra.Command, input *clusterFlags) func() audit.Options {
	var options audit.Options
	addSpotFlag(cmd, &options.Spot)
	cmd.Flags().Int32Var(&options.Cutoff, "autoscaler-cutoff", placeholder.DefaultPriority, "The lowest `PRIORITY` for which the node autoscaler adds a node")
	cmd.Flags().Func("spot-grace", "The `DURATION` that spot nodes give a pod to stop (default: their platform's, such as 15s on GKE)",
		func(text string) (err error) {
			if options.SpotGrace, err = time.ParseDuration(text); err != nil || options.SpotGrace < time.Second {
				return errors.New("write a time of 1s or more with its unit, such as 105s")
			}
			return nil
		})
	planZones := cmd.Flags().Bool("plan-zones", true, "Plan the loss of each zone; =false is quicker in a large cluster")
	return func() audit.Options {
		options.Namespace, options.SkipZones = input.onlyNamespace(), !*planZones
		return options
	}
}
