package spot_test

import (
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/e2e/chart/charttest"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func (c cluster) refusals(t *testing.T) {
	c.run(t, "own", 1, spotNode("own", fixture.NodeLabel("pool", "a")), spotNode("other"), fixture.Pod("app", on("own")),
		fixture.Node("perch", "1", "1Gi", fixture.NodeLabel(spotLabel, "spot")))
	c.annotate(t, "own", "example.com/kept", new("yes"))
	agent, controller, canary := c.Token(t, c.Pod(t, "agent", "own")), c.Token(t, c.Pod(t, "controller", "")), c.Token(t, c.Pod(t, "canary", ""))
	unbound := strings.TrimSpace(c.Kubectl(t, "create", "token", "-n", charttest.Namespace, "slackwater-agent"))

	const (
		own, app            = "PATCH /api/v1/nodes/own ", "/api/v1/namespaces/default/pods/app"
		setNotice           = `{"metadata": {"annotations": {"slackwater.dev/notice": "x"}}}`
		onlyNotice, noRight = "only the annotation", "cannot"
		event               = `POST /api/v1/namespaces/default/events {"metadata": {"generateName": "e"}, "involvedObject": {"kind": "Node", "name": `
	)
	send := func(token, request string) error {
		config := rest.CopyConfig(c.Config)
		config.BearerToken = token
		words := strings.SplitN(request+" ", " ", 3)
		call := kubernetes.NewForConfigOrDie(config).RESTClient().Verb(words[0]).AbsPath(words[1]).Body([]byte(strings.TrimSpace(words[2])))
		if call.SetHeader("Content-Type", "application/json"); words[0] == "PATCH" {
			call.SetHeader("Content-Type", "application/merge-patch+json")
		}
		return call.Do(t.Context()).Error()
	}
	// The API server takes a moment to load a new policy.
	labtest.Eventually(t, func() error {
		return expect(send(agent, "PATCH /api/v1/nodes/other {}") != nil, "the policy is not in force")
	})

	for _, want := range []struct{ token, request, refusal string }{
		{agent, own + setNotice, ""},
		{agent, own + `{"metadata": {"annotations": {"slackwater.dev/notice": null}}}`, ""},
		{agent, event + `"own"}}`, ""},
		{agent, event + `"other"}}`, "only events about its own Node"},
		{agent, "PATCH /api/v1/nodes/other " + setNotice, "only its own Node"},
		{unbound, own + setNotice, "not bound to a pod"},
		{agent, own + `{"spec": {"unschedulable": true}}`, onlyNotice},
		{agent, own + `{"spec": {"taints": null}}`, onlyNotice},
		{agent, own + `{"metadata": {"labels": {"pool": "b"}}}`, onlyNotice},
		{agent, own + `{"metadata": {"annotations": {"slackwater.dev/drain": "x"}}}`, onlyNotice},
		{agent, own + `{"metadata": {"annotations": {"example.com/kept": null}}}`, onlyNotice},
		{agent, own + `{"metadata": {"finalizers": ["example.com/f"]}}`, onlyNotice},
		{agent, own + `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "other", "uid": "1"}]}}`, onlyNotice},
		{agent, "PATCH /api/v1/nodes/own/status {}", noRight},
		{agent, "DELETE /api/v1/nodes/own", noRight},
		{agent, "GET " + app, noRight},
		{agent, "DELETE " + app, noRight},
		{agent, "POST " + app + "/eviction {}", noRight},

		{controller, "GET /api/v1/secrets", noRight},
		{controller, "GET /api/v1/configmaps", noRight},
		{controller, "DELETE /api/v1/nodes/own", noRight},
		{controller, "POST /api/v1/namespaces/default/pods {}", noRight},
		{controller, "PATCH " + app + " {}", noRight},
		{controller, "POST /apis/apps/v1/namespaces/default/deployments {}", noRight},
		{controller, "PATCH /apis/policy/v1/namespaces/default/poddisruptionbudgets/app {}", noRight},

		{canary, "GET /apis/coordination.k8s.io/v1/namespaces/slackwater/leases/slackwater-controller", noRight},
		{canary, "GET /api/v1/nodes", noRight},
	} {
		if err := send(want.token, want.request); (err == nil) != (want.refusal == "") || err != nil && !strings.Contains(err.Error(), want.refusal) {
			t.Errorf("%s: got %v, want the refusal %q", want.request, err, want.refusal)
		}
	}
}
