package cluster

import (
	"cmp"
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
	i, ok := sort.Find(len(s), func(i int) int {
		return cmp.Or(cmp.Compare(namespace, s[i].GetNamespace()), cmp.Compare(name, s[i].GetName()))
	})
	if ok {
		found = s[i]
	}
	return found
}

// In returns the objects of one namespace.
func (s Set[T]) In(namespace string) Set[T] {
	from := sort.Search(len(s), func(i int) bool { return s[i].GetNamespace() >= namespace })
	to := sort.Search(len(s), func(i int) bool { return s[i].GetNamespace() > namespace })
	return s[from:to:to]
}

// anySet lets a Snapshot treat all its kinds alike.
type anySet interface {
	add(Object) bool
	settle()
	appendTo([]Object) []Object
}

func (s *Set[T]) add(o Object) bool {
	typed, ok := o.(T)
	if ok {
		*s = append(*s, typed)
	}
	return ok
}

// settle sorts the set. Of objects with one name, the last added stays.
func (s *Set[T]) settle() {
	byName := func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}
	slices.Reverse(*s)
	slices.SortStableFunc(*s, byName)
	*s = slices.CompactFunc(*s, func(a, b T) bool { return byName(a, b) == 0 })
}

func (s *Set[T]) appendTo(objects []Object) []Object {
	for _, o := range *s {
		objects = append(objects, o)
	}
	return objects
}
