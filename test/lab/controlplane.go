package lab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

// startLimit is generous because test machines are often overloaded.
const startLimit = 3 * time.Minute

// launch starts one component and, if ready is given, waits until it returns nil.
func (l *Lab) launch(ctx context.Context, name string, args []string, ready func(context.Context) error) (*proc.Process, error) {
	cmd := exec.Command(filepath.Join(l.bin, name), args...)
	cmd.Dir = l.Dir
	cmd.Env = []string{"HOME=" + l.Dir, "TMPDIR=" + l.Dir, "GOGC=300"} // trades memory for start-up CPU
	log := l.path(name + ".log")
	p, err := proc.StartLogged(cmd, log)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	l.onStop(p.Kill)

	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for ready != nil {
		if err = ready(ctx); err == nil {
			break
		}
		select {
		case <-p.Done():
			return nil, fmt.Errorf("%s ended while starting (%s):\n%s", name, cmd.ProcessState, proc.Tail(log))
		case <-ctx.Done():
			return nil, fmt.Errorf("%s did not become ready: %w\n%s", name, err, proc.Tail(log))
		case <-time.After(100 * time.Millisecond):
		}
	}
	return p, nil
}

func (l *Lab) startEtcd(ctx context.Context) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	l.etcdURL = "http://" + address
	_, err = l.launch(ctx, "etcd", []string{
		"--data-dir=" + l.path("etcd"),
		"--listen-client-urls=" + l.etcdURL,
		"--advertise-client-urls=" + l.etcdURL,
		"--listen-peer-urls=http://127.0.0.1:0",
		"--unsafe-no-fsync",
		"--heartbeat-interval=20", // a lone member still sits out one election timeout
		"--election-timeout=100",
	}, func(ctx context.Context) error {
		_, err := l.storedKeys(ctx)
		return err
	})
	return err
}

func (l *Lab) startAPIServer(ctx context.Context) error {
	if err := os.WriteFile(l.path("audit-policy.yaml"), []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(l.Config.Host, "https://"))
	p, err := l.launch(ctx, "kube-apiserver", append([]string{
		"--etcd-servers=" + l.etcdURL,
		"--bind-address=127.0.0.1",
		"--secure-port=" + port,
		"--advertise-address=192.0.2.1", // never dialled; loopback is refused here
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + l.path(certFile),
		"--tls-private-key-file=" + l.path(keyFile),
		"--token-auth-file=" + l.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-key-file=" + l.path(keyFile),
		"--service-account-signing-key-file=" + l.path(keyFile),
		"--service-account-issuer=https://lab.invalid",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--kubelet-preferred-address-types=ExternalDNS", // which no lab node has, so logs and exec dial nothing
		"--allow-privileged",
		"--audit-policy-file=" + l.path("audit-policy.yaml"),
		"--audit-log-path=" + l.path(auditFile),
		"--audit-log-maxsize=100000",
	}, l.opts.APIServerFlags...), func(ctx context.Context) error {
		// Without MaxRetries the client would obey Retry-After and sleep.
		return l.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if err == nil {
		l.mu.Lock()
		l.apiServer = p
		l.mu.Unlock()
	}
	return err
}

// RestartAPIServer kills the API server, and returns when a new one is ready on the same port.
func (l *Lab) RestartAPIServer(ctx context.Context) error {
	l.mu.Lock()
	old := l.apiServer
	l.mu.Unlock()
	old.Kill()
	return l.startAPIServer(ctx)
}

func (l *Lab) startControllers(ctx context.Context) error {
	config, err := l.writeSchedulerConfig()
	if err != nil {
		return err
	}
	scheduler, err := l.launch(ctx, "kube-scheduler", append([]string{"--config=" + config, "--secure-port=0"}, l.opts.SchedulerFlags...), nil)
	if err != nil {
		return err
	}
	if err := l.startControllerManager(ctx); err != nil {
		return err
	}
	if scheduler.Exited() {
		return fmt.Errorf("kube-scheduler ended while starting:\n%s", proc.Tail(l.path("kube-scheduler.log")))
	}
	return nil
}

func (l *Lab) startControllerManager(ctx context.Context) error {
	kubeconfig, err := l.KubeconfigForToken(l.creds.tokens[ControllerManagerUser])
	if err != nil {
		return err
	}
	args := []string{
		"--kubeconfig=" + kubeconfig,
		"--leader-elect=false",
		"--secure-port=0",
		"--service-account-private-key-file=" + l.path(keyFile),
		"--root-ca-file=" + l.path(certFile),
		"--flex-volume-plugin-dir=" + l.path("flex-volumes"),
		"--pvclaimbinder-sync-period=1s", // a claim seen before its volume waits this long
	}
	if qps := l.opts.QPS; qps > 0 {
		args = append(args, fmt.Sprint("--kube-api-qps=", qps), fmt.Sprint("--kube-api-burst=", 2*qps))
	}
	if grace := l.opts.NodeMonitorGrace; grace > 0 {
		args = append(args, fmt.Sprint("--node-monitor-grace-period=", grace), fmt.Sprint("--node-monitor-period=", grace/10))
	}
	_, err = l.launch(ctx, "kube-controller-manager", append(args, l.opts.ControllerManagerFlags...), func(ctx context.Context) error {
		// Admission refuses pods until this exists.
		_, err := l.Client.CoreV1().ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
		return err
	})
	return err
}

// writeSchedulerConfig completes the caller's file, as the scheduler ignores its connection flags
// once it has one.
func (l *Lab) writeSchedulerConfig() (string, error) {
	config := map[string]any{"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
	if file := l.opts.SchedulerConfig; file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		if err := yaml.Unmarshal(data, &config); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
	}
	kubeconfig, err := l.KubeconfigForToken(l.creds.tokens[SchedulerUser])
	if err != nil {
		return "", err
	}
	config["leaderElection"] = map[string]bool{"leaderElect": false}
	err = unstructured.SetNestedField(config, kubeconfig, "clientConnection", "kubeconfig")
	if qps := int64(l.opts.QPS); qps > 0 {
		err = errors.Join(err,
			unstructured.SetNestedField(config, qps, "clientConnection", "qps"),
			unstructured.SetNestedField(config, 2*qps, "clientConnection", "burst"))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", l.opts.SchedulerConfig, err)
	}
	data, err := yaml.Marshal(config)
	if err != nil {
		return "", err
	}
	return l.path("scheduler.yaml"), os.WriteFile(l.path("scheduler.yaml"), data, 0o600)
}

// freeAddress picks a port below the kernel's ephemeral range, so that no outgoing connection takes
// it before the server binds it, or while the server restarts.
func freeAddress() (address string, err error) {
	for range 100 {
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(12000+rand.IntN(20000)))
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("finding a free port: %w", err)
}
