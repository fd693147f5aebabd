package cli

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func addListenerFlags(cmd *cobra.Command, metrics, probes *string) {
	cmd.Flags().StringVar(metrics, "metrics-bind-address", *metrics, "Serve /metrics at this `ADDRESS`; 0 turns it off")
	cmd.Flags().StringVar(probes, "health-probe-bind-address", *probes, "Serve /healthz and /readyz at this `ADDRESS`; 0 turns it off")
}

// withLog gives a long-running part its log. Kubernetes' libraries write there
// too, since a failing watch shows nowhere else.
func withLog(cmd *cobra.Command) context.Context {
	log := logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	klog.SetLogger(log)
	ctrllog.SetLogger(log)
	return logr.NewContext(cmd.Context(), log)
}
