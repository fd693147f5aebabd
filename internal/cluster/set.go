package cluster

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Object is any typed API object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Set holds the objects of one kind, sorted by namespace and name.
type Set[T Object] []T

// Get returns the named object, or nil. Cluster-scoped kinds have namespace "".
func (s Set[T]) Get(namespace, name string) (found T) {
	if i, ok := s.index(namespace, name); ok {
		found = s[i]
	}
	return found
}

func (s Set[T]) index(namespace, name string) (int, bool) {
	return sort.Find(len(s), func(i int) int { return compareName(namespace, name, s[i]) })
}

// compareName reads the object's name only if it must, as that is one more miss of the processor's cache.
func compareName[T Object](namespace, name string, o T) int {
	if order := strings.Compare(namespace, o.GetNamespace()); order != 0 {
		return order
	}
	return strings.Compare(name, o.GetName())
}

// In returns the objects of one namespace.
func (s Set[T]) In(namespace string) Set[T] {
	from := sort.Search(len(s), func(i int) bool { return s[i].GetNamespace() >= namespace })
	to := sort.Search(len(s), func(i int) bool { return s[i].GetNamespace() > namespace })
	return s[from:to:to]
}

// anySet lets a Snapshot treat all its kinds alike.
type anySet interface {
	holds(Object) bool
	add(Object)
	find(namespace, name string) Object
	settle()
	objects() []Object
	objectsIn(namespace string) []Object
}

func (s *Set[T]) holds(o Object) bool {
	_, ofKind := o.(T)
	return ofKind
}

func (s *Set[T]) add(o Object) { *s = append(*s, o.(T)) }

func (s *Set[T]) find(namespace, name string) Object {
	if i, found := s.index(namespace, name); found {
		return (*s)[i]
	}
	return nil
}

func (s Set[T]) objects() []Object { return slice.Map(s, func(o T) Object { return o }) }

func (s Set[T]) objectsIn(namespace string) []Object { return s.In(namespace).objects() }

// settle sorts the set. Of objects with one name, the last added stays.
func (s *Set[T]) settle() {
	// Objects lie far apart in memory, so their names are read only once.
	type entry struct {
		namespace, name string
		added           int
	}
	entries := make([]entry, len(*s))
	for i, o := range *s {
		entries[i] = entry{o.GetNamespace(), o.GetName(), i}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if order := strings.Compare(a.namespace, b.namespace); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.name, b.name), b.added-a.added)
	})
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.name == b.name && a.namespace == b.namespace })
	*s = slice.Map(entries, func(e entry) T { return (*s)[e.added] })
}
