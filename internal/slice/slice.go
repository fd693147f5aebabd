// Package slice has the few operations on slices that the standard library lacks.
package slice

import "slices"

// Where returns the items that pass a test, in a new slice.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// First returns the first item that passes a test, or the zero value.
func First[T any](items []T, is func(T) bool) (none T) {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i]
	}
	return none
}

// Count returns how many items pass a test.
func Count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

// Map returns what a function makes of each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// GroupBy splits items by key, keeping their order. Those with the zero key are left out.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	var none K
	at := map[K]int{}
	for _, item := range items {
		k := key(item)
		if k == none {
			continue
		}
		if _, seen := at[k]; !seen {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], item)
	}
	return groups
}

// Distinct returns the first of each set of equal items, but for zero ones.
func Distinct[T comparable](items []T) []T {
	return Map(GroupBy(items, func(item T) T { return item }), func(equal []T) T { return equal[0] })
}
