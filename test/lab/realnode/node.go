// Package realnode joins a real kubelet, with containerd and runc, to a lab. The node lives in
// namespaces and a cgroup of its own, so it needs root on Linux.
package realnode

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

var (
	//go:embed guard.sh
	guardScript string
	//go:embed boot.sh
	bootScript string
	//go:embed containerd.toml kubelet.yaml
	configFiles embed.FS
)

// ErrUnavailable marks an error that comes from what the machine lacks, not from a fault.
var ErrUnavailable = errors.New("this machine cannot run a real kubelet")

// Options describe the node.
type Options struct {
	// Name defaults to "real".
	Name string
	// Labels must be ones that a kubelet may set on itself.
	Labels     map[string]string
	ProviderID string
	// ImageArchive is the absolute path of one more image for the node to have.
	ImageArchive string
}

// Node is a machine with a real kubelet. Its power methods are for one goroutine.
type Node struct {
	Name string
	// SharedDir is the folder that pods see as SharedMount. It survives WipeDisk.
	SharedDir string
	// Log is the path of the kubelet's and containerd's output.
	Log string

	lab     *lab.Lab
	dir     string
	env     []string
	bootID  string
	machine *machine // nil while the power is off
}

// Start boots a node and returns once pods can be scheduled there. Call PowerOff before the lab's
// Stop or Reset.
func Start(ctx context.Context, l *lab.Lab, opts Options) (*Node, error) {
	programs, err := findPrograms(filepath.Dir(l.KubectlPath))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(l.Dir, "node-")
	if err != nil {
		return nil, err
	}
	kubeconfig, err := l.KubeconfigFor(lab.KubeletUser)
	if err != nil {
		return nil, err
	}
	n := &Node{Name: cmp.Or(opts.Name, "real"), SharedDir: filepath.Join(dir, "shared"), Log: filepath.Join(dir, "node.log"), lab: l, dir: dir}
	n.env = []string{
		"PATH=" + n.path("bin") + ":/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/run", "TMPDIR=/run",
		"NODE_DIR=" + dir, "NODE_NAME=" + n.Name, "NODE_KUBECONFIG=" + kubeconfig,
		"NODE_LABELS=" + labels.Set(opts.Labels).String(), "NODE_PROVIDER_ID=" + opts.ProviderID,
		"NODE_IMAGE=" + opts.ImageArchive,
	}
	err = errors.Join(os.CopyFS(dir, configFiles), os.Mkdir(n.SharedDir, 0o755), os.Mkdir(n.path("bin"), 0o755),
		writeImage(n.path("image.tar"), programs["busybox"]), n.WipeDisk())
	for name, path := range programs {
		err = errors.Join(err, os.Symlink(path, n.path("bin/"+name)))
	}
	if err != nil {
		return nil, err
	}
	return n, n.Boot(ctx)
}

// PowerOff kills every process of the node at once: no pod is signalled, and the Node object stays.
func (n *Node) PowerOff() {
	if n.machine != nil {
		n.machine.stop()
		n.machine = nil
	}
}

// WipeDisk cuts the power and empties the disk, as when a cloud replaces the VM under the same name.
func (n *Node) WipeDisk() error {
	n.PowerOff()
	return errors.Join(os.RemoveAll(n.path("disk")), os.MkdirAll(n.path("disk/lib"), 0o755), os.MkdirAll(n.path("disk/log"), 0o755))
}

// Boot starts the node with a new boot ID, cutting the power first if it is on.
func (n *Node) Boot(ctx context.Context) error {
	n.bootID = string(uuid.NewUUID())
	return n.Restart(ctx)
}

// Restart is Boot with the boot ID unchanged, as when every process crashes but the kernel stays up.
func (n *Node) Restart(ctx context.Context) error {
	n.PowerOff()
	server, err := url.Parse(n.lab.Config.Host)
	if err != nil {
		return err
	}
	if err := os.WriteFile(n.path("boot-id"), []byte(n.bootID+"\n"), 0o600); err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", guardScript+bootScript)
	cmd.Env = slices.Clone(n.env)
	began := time.Now()
	if n.machine, err = startMachine(cmd, n.Log, server.Host); err != nil {
		return err
	}
	if err := n.awaitReady(ctx, began); err != nil {
		n.PowerOff()
		return fmt.Errorf("booting node %s: %w\n%s", n.Name, err, proc.Tail(n.Log))
	}
	return nil
}

// ReadFile returns a file that pods wrote under SharedMount, or "" if there is none yet.
func (n *Node) ReadFile(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(n.SharedDir, name))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (n *Node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *Node) awaitReady(ctx context.Context, began time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for !n.ready(ctx, began) {
		select {
		case <-n.machine.Done():
			return errors.New("it ended while starting")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

// ready also wants a fresh Lease, because a dead node goes on reading Ready for a while.
func (n *Node) ready(ctx context.Context, began time.Time) bool {
	lease, err := n.lab.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, n.Name, metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil || lease.Spec.RenewTime.Time.Before(began) {
		return false
	}
	node, err := n.lab.Client.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
	return err == nil && node.Status.NodeInfo.BootID == n.bootID &&
		slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) &&
		!slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
		})
}
