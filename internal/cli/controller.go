package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/controller"
)

func newControllerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "controller",
		Short:   "Run the leader-elected part that the chart installs",
		Example: `  slackwater controller --namespace slackwater`,
		Args:    cobra.NoArgs,
	}
	kube := addKubeFlags(cmd)
	opts := controller.Options{MetricsAddress: ":8080", ProbeAddress: ":8081"}
	addListenerFlags(cmd, &opts.MetricsAddress, &opts.ProbeAddress)
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "The controller's own namespace, which holds its Lease and the placeholders"
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "Act only while holding the Lease, so that a second replica can stand by")
	flags.DurationVar(&opts.LeaseDuration, "leader-elect-lease-duration", 8*time.Second, "How long a standby waits for a leader that has died")
	addHeadroomFlags(flags, &opts.Headroom)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if opts.LeaseDuration < 2*time.Second {
			return usageError(cmd, fmt.Errorf("--leader-elect-lease-duration is %s: give 2s or more", opts.LeaseDuration))
		}
		config, err := kube.restConfig()
		if err != nil {
			return err
		}
		opts.Namespace = kube.namespace()
		return controller.Run(withLog(cmd), config, opts)
	}
	return cmd
}
