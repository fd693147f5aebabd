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
		if err := complete(dir, programs()); err != nil {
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
	return once(ctx, "conda-"+release, programs(), func(dir string) error {
		return condaInstall(ctx, progress, "Kubernetes "+release, dir,
			"etcd", "kubernetes-server="+release, "kubernetes-node="+release, "kubernetes-client="+release)
	})
}

func condaInstall(ctx context.Context, progress io.Writer, what, dir string, packages ...string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return fmt.Errorf("cannot install %s from conda-forge: %w", what, err)
	}
	fmt.Fprintf(progress, "lab: installing %s from conda-forge into %s\n", what, dir)
	args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	return run(exec.CommandContext(ctx, micromamba, append(args, packages...)...))
}

func programs() []string {
	return []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
}

func complete(dir string, names []string) error {
	for _, name := range names {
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
