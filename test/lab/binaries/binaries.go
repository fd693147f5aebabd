// Package binaries finds, installs or builds the programs that the lab runs.
package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

const (
	// DirVariable names a folder that holds etcd and the Kubernetes programs.
	DirVariable = "SLACKWATER_LAB_BIN"
	// VersionVariable selects a Kubernetes release on conda-forge, or with "source" the Go modules.
	VersionVariable = "SLACKWATER_LAB_VERSION"

	defaultRelease = "1.34.3"
)

// Find returns a folder with etcd, kube-apiserver, kube-controller-manager, kube-scheduler and
// kubectl. Slow steps, which run once for each user, are announced on progress.
func Find(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv(DirVariable); dir != "" {
		if err := complete(dir); err != nil {
			return "", fmt.Errorf("%s: %w; add it, or unset the variable to have the programs installed", DirVariable, err)
		}
		return filepath.Abs(dir)
	}
	version := os.Getenv(VersionVariable)
	if version == "source" {
		return fromSource(ctx, progress)
	}
	if !regexp.MustCompile(`^(\d+\.\d+(\.\d+)?)?$`).MatchString(version) {
		return "", fmt.Errorf("%s is %q: give a release such as %s, or \"source\"", VersionVariable, version, defaultRelease)
	}
	dir, err := fromConda(ctx, cmp.Or(version, defaultRelease), progress)
	if err == nil || version != "" || ctx.Err() != nil {
		return dir, err
	}
	if !errors.Is(err, exec.ErrNotFound) {
		fmt.Fprintf(progress, "lab: using the Go modules, since conda-forge failed: %v\n", err)
	}
	return fromSource(ctx, progress)
}

func fromConda(ctx context.Context, release string, progress io.Writer) (string, error) {
	return once(ctx, "conda-"+release, func(dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return fmt.Errorf("cannot install Kubernetes %s from conda-forge: %w", release, err)
		}
		fmt.Fprintf(progress, "lab: installing Kubernetes %s from conda-forge into %s\n", release, dir)
		return run(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "etcd",
			"kubernetes-server="+release, "kubernetes-node="+release, "kubernetes-client="+release))
	})
}

func programs() []string {
	return []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
}

func complete(dir string) error {
	for _, name := range programs() {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s has no %s", dir, name)
		}
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
