package lab

import "github.com/slackwater-dev/slackwater/test/lab/standin"

// StartAutoscaler starts a stand-in autoscaler for one node group. It runs until its own Stop, or
// the lab's Reset or Stop.
func (l *Lab) StartAutoscaler(group standin.NodeGroup) (*standin.Autoscaler, error) {
	autoscaler, err := standin.StartAutoscaler(l.alive, l.Kubelet, group)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.autoscalers = append(l.autoscalers, autoscaler)
	}
	return autoscaler, err
}

func (l *Lab) stopAutoscalers() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, autoscaler := range l.autoscalers {
		autoscaler.Stop()
	}
	l.autoscalers = nil
}
