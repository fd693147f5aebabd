// Package ledger turns what happens to nodes and pods into NodeDisruption
// records. It has no client and no clock: the controller feeds it, and stores
// what it has changed.
package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/nodestate"
)

const (
	// Aftermath is how long an incident that has ended still takes evidence.
	Aftermath = 30 * time.Minute
	// Reorder is how far the news of a node and that of its pods may be out of step.
	Reorder = 2 * time.Second
)

// Book follows every node. It is for one goroutine at a time.
type Book struct {
	// DryRun marks the records of notices as ones that nobody acted on.
	DryRun bool

	machines map[string]*machine
	// unsettled are the machines on which time alone can change something.
	unsettled map[string]*machine
}

// machine is what is known of one node name.
type machine struct {
	name string
	// node is the last sighting. It is nil if there has been none.
	node    *corev1.Node
	deleted bool
	bootID  string
	// downAt is the last heartbeat of a node that is silent.
	downAt *metav1.Time
	pods   map[types.UID]*corev1.Pod
	// fallen are pods whose containers have lately ended, perhaps with the machine.
	fallen map[types.UID]fall
	// incidents are those that still take evidence, oldest first.
	incidents []*incident
}

// New starts a book from the records that are stored, and the boot ID that each node last had.
func New(records []v1alpha1.NodeDisruption, boots map[string]string, now time.Time) *Book {
	b := &Book{machines: map[string]*machine{}, unsettled: map[string]*machine{}}
	for name, bootID := range boots {
		b.machine(name).bootID = bootID
	}
	records = slices.Clone(records)
	slices.SortFunc(records, func(a, b v1alpha1.NodeDisruption) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, record := range records {
		if in := (&incident{NodeDisruption: record.DeepCopy(), taken: record.DeepCopy()}); in.live(now) {
			m := b.unsettle(b.machine(record.Spec.NodeName))
			m.incidents = append(m.incidents, in)
			m.bootID = cmp.Or(record.Status.NewBootID, record.Spec.BootID)
			if record.Status.Phase == v1alpha1.PhaseNoticed || record.Status.Phase == v1alpha1.PhaseGone {
				m.downAt = record.Status.DownAt
			}
		}
	}
	return b
}

func (b *Book) machine(name string) *machine {
	m := b.machines[name]
	if m == nil {
		m = &machine{name: name, pods: map[types.UID]*corev1.Pod{}, fallen: map[types.UID]fall{}}
		b.machines[name] = m
	}
	return m
}

func (b *Book) unsettle(m *machine) *machine {
	b.unsettled[m.name] = m
	return m
}

// Resume gives a new book the cluster as it is, and so records what happened while nobody looked.
func (b *Book) Resume(snapshot *cluster.Snapshot, now time.Time) {
	for _, pod := range snapshot.Pods {
		b.Pod(pod, now)
	}
	for _, node := range snapshot.Nodes {
		if m := b.machine(node.Name); m.rebooted(node) {
			b.unsettle(m).missedReboot(node, now)
		}
		b.Node(node, now)
	}
	for name := range b.machines {
		if snapshot.Node(name) == nil {
			b.NodeDeleted(name, now)
		}
	}
}

// Node notes a node that was added or changed.
func (b *Book) Node(node *corev1.Node, now time.Time) {
	m := b.machine(node.Name)
	if m.rebooted(node) {
		b.unsettle(m).returned(node.Status.NodeInfo.BootID, now)
	} else if in := m.latest(v1alpha1.PhaseGone); in != nil && node.Status.NodeInfo.BootID == m.bootID {
		in.end(v1alpha1.PhaseCancelled, now) // Only the object was gone.
	}
	m.node, m.deleted, m.bootID = node, false, cmp.Or(node.Status.NodeInfo.BootID, m.bootID)
	if !m.silent() && m.downAt != nil {
		m.wentDown(nil)
	}
}

// Silent reports whether a node has stopped answering, and its last heartbeat is yet to be noted.
func (b *Book) Silent(name string) bool {
	m := b.machines[name]
	return m != nil && m.silent() && m.downAt == nil
}

// LastHeartbeat notes when a silent node was last heard from.
func (b *Book) LastHeartbeat(name string, at time.Time) {
	if b.Silent(name) {
		b.machines[name].wentDown(stamp(at))
	}
}

// NodeDeleted notes that a Node object is gone.
func (b *Book) NodeDeleted(name string, now time.Time) {
	b.unsettle(b.machine(name)).gone(now)
}

// Notices says which notices the controller acts on now, by node.
func (b *Book) Notices(notices map[string]nodestate.Notice, now time.Time) {
	for name, notice := range notices {
		if m := b.machines[name]; m != nil && m.node != nil && !m.deleted && m.bootID == notice.BootID {
			b.unsettle(m).noticed(notice, b.DryRun, now)
		}
	}
	for name, m := range b.unsettled {
		if in := m.latest(v1alpha1.PhaseNoticed); in != nil {
			if _, stands := notices[name]; stands {
				in.withdrawnAt = time.Time{}
			} else if in.withdrawnAt.IsZero() {
				in.withdrawnAt = now
			}
		}
	}
}

// Change is a record that differs from when it was last taken.
type Change struct {
	// Before is nil for a new record.
	Before, After *v1alpha1.NodeDisruption
}

// Take brings the book up to now, and returns what has changed since the last
// call. Unless the book is at rest, time alone may change more.
func (b *Book) Take(now time.Time) (changes []Change, atRest bool) {
	for _, name := range slices.Sorted(maps.Keys(b.unsettled)) {
		m := b.machines[name]
		m.settle(now)
		for _, in := range m.incidents {
			if change, changed := in.take(); changed {
				changes = append(changes, change)
			}
		}
		m.incidents = slices.DeleteFunc(m.incidents, func(in *incident) bool { return !in.live(now) })
		if len(m.incidents) == 0 && len(m.fallen) == 0 {
			delete(b.unsettled, name)
			if m.deleted {
				delete(b.machines, name)
			}
		}
	}
	return changes, len(b.unsettled) == 0
}

// Boots returns each node's boot ID, for the next book to start from.
func (b *Book) Boots() map[string]string {
	boots := map[string]string{}
	for name, m := range b.machines {
		if m.node != nil && !m.deleted && m.bootID != "" {
			boots[name] = m.bootID
		}
	}
	return boots
}

// stamp rounds as the API server does.
func stamp(t time.Time) *metav1.Time { return new(metav1.NewTime(t.UTC().Truncate(time.Second))) }
