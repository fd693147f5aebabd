//go:build release

// Package release_test tries what users install, from outside the checkout:
//
//	make dist image test-release
package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
	"github.com/slackwater-dev/slackwater/test/lab/realnode"
)

const module = "github.com/slackwater-dev/slackwater"

var repository, _ = filepath.Abs("../..")

func TestArchive(t *testing.T) {
	archive, dir := built(t, "slackwater_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"), t.TempDir()
	manifest, err := os.ReadFile(built(t, "krew/slackwater.yaml"))
	labtest.Must(t, err)
	packed, err := os.ReadFile(archive)
	labtest.Must(t, err)
	expect(t, string(manifest), fmt.Sprintf("sha256: %x", sha256.Sum256(packed)))
	output(t, exec.Command("tar", "-xzf", archive, "-C", dir))
	l := tryAsUser(t, filepath.Join(dir, "slackwater"))

	for _, link := range []string{"kubectl-slackwater", "kubectl_complete-slackwater"} {
		labtest.Must(t, os.Symlink("slackwater", filepath.Join(dir, link)))
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	expect(t, l.Kubectl(t, "slackwater", "drain", "--help"), "  kubectl slackwater drain NODE")
	expect(t, l.Kubectl(t, "__complete", "slackwater", "drain", ""), "new\nold\n")
}

// TestGoInstall installs the last commit, with git sent to this clone for the module's address.
func TestGoInstall(t *testing.T) {
	commit := strings.TrimSpace(output(t, exec.Command("git", "rev-parse", "HEAD")))
	install := exec.Command("go", "install", module+"/cmd/slackwater@"+commit)
	install.Dir = t.TempDir()
	install.Env = append(os.Environ(), "GOBIN="+install.Dir, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output(t, install)
	tryAsUser(t, filepath.Join(install.Dir, "slackwater"))
}

// tryAsUser plans from a dump, and drains a node of the lab that it returns.
func tryAsUser(t *testing.T, binary string) *labtest.Lab {
	l := labtest.Start(t, lab.Options{})
	run := func(args ...string) string {
		t.Helper()
		cmd := l.Command(t, binary, args...)
		cmd.Dir = t.TempDir()
		return output(t, cmd)
	}
	expect(t, run("version"), "slackwater v")
	expect(t, run("plan", "drain", "node-a", "--ignore-daemonsets", "--from", filepath.Join(repository, "examples/shop.yaml")), "is disruptive")
	if corpus := os.Getenv("SLACKWATER_CORPUS"); corpus != "" {
		dump := "--from=" + filepath.Join(corpus, "dump-doks-api")
		node := strings.Fields(strings.Split(run("nodes", dump), "\n")[1])[0]
		expect(t, run("plan", "drain", node, dump, "--fail-on=never"), "Draining "+node)
	}

	l.Create(t, fixture.Node("old", "4", "8Gi"), fixture.Deployment("web", 2))
	l.WaitReady(t)
	l.Create(t, fixture.Node("new", "4", "8Gi"))
	run("drain", "old")
	if left, moved := len(l.PodsOn(t, "old")), len(l.PodsOn(t, "new")); left != 0 || moved != 2 {
		t.Errorf("%d pods are left and %d have moved, want 0 and 2", left, moved)
	}
	return l
}

// TestImage runs the image on a real kubelet, as confined as the chart runs it.
func TestImage(t *testing.T) {
	labtest.NeedRealNode(t)
	l := labtest.Start(t, lab.Options{})
	node := l.StartRealNode(t, realnode.Options{ImageArchive: built(t, "image.tar")})
	kubeconfig, err := os.ReadFile(l.Kubeconfig)
	labtest.Must(t, err)
	labtest.Must(t, os.WriteFile(filepath.Join(node.SharedDir, "kubeconfig"), kubeconfig, 0o644))
	labtest.Must(t, os.Chmod(node.SharedDir, 0o777))

	l.Create(t, fixture.Pod("snapshot", realnode.Shell("", ""), func(pod *corev1.PodTemplateSpec) {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
		c := &pod.Spec.Containers[0]
		c.Image, c.Command, c.Args = chartImage(t), nil, []string{"snapshot", "--kubeconfig=kubeconfig", "--out=cluster.json"}
		c.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		c.SecurityContext = &corev1.SecurityContext{
			RunAsNonRoot: new(true), ReadOnlyRootFilesystem: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}))
	labtest.Eventually(t, func() error {
		if status := l.Pods(t, "")[0].Status; status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("the pod has not succeeded: %v", &status)
		}
		return nil
	})
	saved, err := node.ReadFile("cluster.json")
	labtest.Must(t, err)
	expect(t, saved, `"`+node.Name+`"`)
}

// chartImage is the name under which the chart asks for the image by default.
func chartImage(t *testing.T) string {
	chart, err := os.ReadFile(filepath.Join(repository, "charts/slackwater/Chart.yaml"))
	labtest.Must(t, err)
	_, rest, _ := strings.Cut(string(chart), "\nappVersion:")
	return "slackwater:" + strings.Fields(rest)[0]
}

func built(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(repository, "dist", pattern))
	if len(paths) != 1 {
		t.Fatalf("%d files are dist/%s: run make dist image", len(paths), pattern)
	}
	return paths[0]
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, text)
	}
	return string(text)
}

func expect(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("want %q in:\n%s", part, text)
	}
}
