package docs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/internal/cli"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func TestRolesAreEnough(t *testing.T) {
	l := labtest.Start(t, lab.Options{})
	l.Create(t, fixture.Node("a", "4", "8Gi"), fixture.Deployment("web", 2))
	l.WaitReady(t)
	l.Create(t, fixture.Node("b", "4", "8Gi"))
	viewer, drainer := userWith(t, l, "slackwater-view"), userWith(t, l, "slackwater-view", "slackwater-drain")

	if output, code := run(t, "drain", "a", "--kubeconfig", viewer); code != cli.ExitCannotRun || !strings.Contains(output, "forbidden") {
		t.Errorf("the viewer's drain exits %d:\n%s", code, output)
	}
	for _, step := range []struct{ user, command, want string }{
		{viewer, "plan drain a", `"outcome": "placed"`},
		{drainer, "drain a --surge", `"how": "surged"`},
		{viewer, "nodes", `"finished": true`},
		{drainer, "uncordon a", `"lifted": true`},
		{drainer, "drain b --disable-eviction", `"how": "deleted"`},
	} {
		labtest.Eventually(t, func() error { return untainted(t, l) })
		output := jsonOf(t, step.command+" --kubeconfig "+step.user)
		checkSchema(t, output)
		if !strings.Contains(output, step.want) || strings.Contains(output, string(result.InputIncomplete)) {
			t.Errorf("%s: want %s and nothing left unread, got:\n%s", step.command, step.want, output)
		}
	}
}

// untainted fails while a node that is not cordoned has a taint.
func untainted(t *testing.T, l *labtest.Lab) error {
	for _, name := range []string{"a", "b"} {
		if node := l.Node(t, name); !node.Spec.Unschedulable && len(node.Spec.Taints) > 0 {
			return fmt.Errorf("%s has taints %v", name, node.Spec.Taints)
		}
	}
	return nil
}

// userWith returns the kubeconfig of a user who has these roles of examples/rbac.yaml.
func userWith(t *testing.T, l *labtest.Lab, roles ...string) string {
	var rules []rbacv1.PolicyRule
	for document := range strings.SplitSeq(read(t, "examples/rbac.yaml"), "\n---\n") {
		var role rbacv1.ClusterRole
		labtest.Must(t, yaml.UnmarshalStrict([]byte(document), &role))
		if slices.Contains(roles, role.Name) {
			rules = append(rules, role.Rules...)
		}
	}
	user, err := l.NewUser(t.Context(), rules...)
	labtest.Must(t, err)
	return user.Kubeconfig
}
