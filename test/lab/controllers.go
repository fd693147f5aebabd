package lab

import (
	"context"
	"errors"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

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
	kubeconfig, err := l.KubeconfigFor(ControllerManagerUser)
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
	kubeconfig, err := l.KubeconfigFor(SchedulerUser)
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
