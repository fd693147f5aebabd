package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/file"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// addClusterFlags is for the commands that can read files too.
func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	f := addKubeFlags(cmd)
	cmd.Flags().StringArrayVar(&f.from, "from", nil,
		"Read the cluster from this `PATH` (file, folder, or - for standard input) and open no connection; repeatable")
	cmd.Flags().BoolVar(&f.assumeComplete, "assume-complete", false,
		"Treat the --from files as the whole cluster, even if some kinds of object are missing")
	showChunkSize(cmd)
	cmd.SetFlagErrorFunc(explainKubectlFlag)
	return f
}

// explainKubectlFlag says what takes the place of a flag that kubectl's users type out of habit.
func explainKubectlFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		switch unknown.GetSpecifiedName() {
		case "f", "filename":
			err = fmt.Errorf("%s takes no -f: a file goes after --from", cmd.Name())
		case "A", "all-namespaces":
			err = errors.New("leave out -A: this command always reads every namespace")
		}
	}
	return usageError(cmd, err)
}

// A check refuses a cluster for which a command has no answer.
type check func(*cluster.Snapshot) error

// read returns the whole cluster, if it passes the checks.
func (f *clusterFlags) read(cmd *cobra.Command, checks ...check) (*cluster.Snapshot, error) {
	snapshot, err := f.load(cmd)
	for i := 0; i < len(checks) && err == nil; i++ {
		err = checks[i](snapshot)
	}
	return snapshot, err
}

func (f *clusterFlags) load(cmd *cobra.Command) (*cluster.Snapshot, error) {
	if len(f.from) > 0 {
		defer showIfSlow(cmd, "Reading the cluster")()
		snapshot, err := file.Read(cmd.Context(), f.from, cmd.InOrStdin(), f.namespace())
		if err == nil && f.assumeComplete {
			snapshot = snapshot.AssumeComplete()
		}
		return snapshot, err
	}
	config, err := f.restConfig()
	if errors.Is(err, errNoCluster) {
		return nil, fmt.Errorf("%w; or read files with --from", err)
	} else if err != nil {
		return nil, err
	}
	defer showIfServerIsSlow(cmd, "Reading the cluster", config)()
	return live.Read(cmd.Context(), config, f.chunkSize)
}

// checkNamespace is for commands that show only what -n matches: a misspelt name must not pass for a clean answer.
func (f *clusterFlags) checkNamespace(snapshot *cluster.Snapshot) error {
	wanted := f.onlyNamespace()
	if wanted == "" || snapshot.Namespaces.Get("", wanted) != nil {
		return nil
	}
	others := sets.New(slice.Map(snapshot.Objects(), cluster.Object.GetNamespace)...).Delete("")
	switch {
	case others.Has(wanted):
		return nil
	case len(others) == 0:
		return fmt.Errorf("-n %s matches nothing, as no object that was read has a namespace: leave -n out", wanted)
	}
	return fmt.Errorf("-n %s matches nothing: the objects that were read are in %s", wanted, english.List(sets.List(others)))
}
