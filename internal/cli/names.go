package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/source"
)

// parseName reads KIND/NAME as kubectl does, or KIND/NAMESPACE/NAME as we print
// it. It does not look whether the object exists.
func parseName(text, namespace string) (ref.Object, error) {
	parts := strings.Split(text, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return ref.Object{}, fmt.Errorf("%q names no object: write KIND/NAME, such as deploy/web", text)
	}
	kind, namespaced, ok := source.KindNamed(parts[0])
	switch {
	case !ok:
		return ref.Object{}, fmt.Errorf("%q is no kind that Slackwater reads: write KIND/NAME, such as deploy/web, and give the namespace with -n", parts[0])
	case !namespaced:
		namespace = ""
	case len(parts) == 3:
		namespace = parts[1]
	}
	return ref.Object{Kind: kind, Namespace: namespace, Name: parts[len(parts)-1]}, nil
}

// completionTimeout is how long a shell may hang on an unreachable cluster.
const completionTimeout = 5 * time.Second

// completeNodes is a ValidArgsFunction that offers the live cluster's nodes.
func (f *kubeFlags) completeNodes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	config, err := f.restConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	names, err := source.NodeNames(ctx, config)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return offer(names, args, prefix)
}

// completeNodes is a ValidArgsFunction that offers the nodes in --from, or else the live ones.
func (f *clusterFlags) completeNodes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(f.from) == 0 {
		return f.kubeFlags.completeNodes(cmd, args, prefix)
	}
	snapshot, err := source.Files(cmd.Context(), f.from, strings.NewReader(""), f.namespace())
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []string
	for _, node := range snapshot.Nodes {
		names = append(names, node.Name)
	}
	return offer(names, args, prefix)
}

func offer(names, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(given, name)
	}), cobra.ShellCompDirectiveNoFileComp
}
