// Command slackwater tells what a disruption will do to a Kubernetes cluster,
// and then makes it harmless.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/slackwater-dev/slackwater/internal/cli"
)

func main() {
	// Kubernetes' libraries log what they also return as errors.
	klog.SetLogger(logr.Discard())
	cli.SpareMemory(cli.GCPercent)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. The second ends the process.
	context.AfterFunc(ctx, stop)

	os.Exit(cli.Run(ctx, os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
