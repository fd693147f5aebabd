// Command lab starts a throwaway cluster on loopback, in which to try Slackwater safely.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

const welcome = `The lab is up, with %d nodes. The control plane is real; the nodes are stand-ins and run no containers.

In another terminal, in this folder:

  export KUBECONFIG=%s
  export PATH="$PATH":%s
  kubectl get pods -o wide
  go run ./cmd/slackwater plan drain node-1 --ignore-daemonsets
  go run ./cmd/slackwater drain node-1 --ignore-daemonsets
  go run ./cmd/slackwater uncordon node-1

Ctrl-C stops the lab and removes its files.
`

type options struct {
	nodes, autoscale int
	boot             time.Duration
	demo             bool
}

func main() {
	var opts options
	flag.IntVar(&opts.nodes, "nodes", 3, "nodes to start with, of 4 CPUs and 16Gi each")
	flag.IntVar(&opts.autoscale, "autoscale", 0, "most nodes that a stand-in autoscaler may add")
	flag.DurationVar(&opts.boot, "boot", 10*time.Second, "time that an added node takes to boot")
	flag.BoolVar(&opts.demo, "demo", true, "run a small shop; -demo=false leaves the nodes empty")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, opts)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, opts options) error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; -help lists the flags", flag.Arg(0))
	case opts.nodes < 1 || opts.nodes > 5000:
		return fmt.Errorf("-nodes is %d: give 1 to 5000", opts.nodes)
	case opts.autoscale < 0 || opts.boot < 0:
		return errors.New("-autoscale and -boot cannot be negative")
	}
	fmt.Fprintln(os.Stderr, "Starting the control plane...")
	l, err := lab.Start(ctx, lab.Options{})
	if err != nil {
		return err
	}
	defer l.Stop()

	for i := range opts.nodes {
		if err := l.AddNode(ctx, node(fmt.Sprint("node-", i+1), i)); err != nil {
			return err
		}
	}
	if opts.demo {
		if err := l.Create(ctx, shop()...); err != nil {
			return err
		}
	}
	if opts.autoscale > 0 {
		if _, err := l.StartAutoscaler(standin.NodeGroup{Template: node("added", 0), Boot: opts.boot, Max: opts.autoscale}); err != nil {
			return err
		}
	}
	fmt.Printf(welcome, opts.nodes, shellescape.Quote(l.Kubeconfig), shellescape.Quote(filepath.Dir(l.KubectlPath)))
	<-ctx.Done()
	return nil
}
