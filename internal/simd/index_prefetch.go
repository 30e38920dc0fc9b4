package simd

import "unsafe"

// Prefetch starts to bring values into the cache, and does not wait. It has no effect but on speed.
func Prefetch[T any](values []T) {
	first := [1]uint32{}
	prefetch(unsafe.Pointer(unsafe.SliceData(values)), len(values)*int(unsafe.Sizeof(values[0])), first[:])
}

// PrefetchOne is Prefetch for the value at an address.
func PrefetchOne[T any](value *T) { Prefetch(unsafe.Slice(value, 1)) }

// PrefetchString is Prefetch for the bytes of a string.
func PrefetchString(s string) { Prefetch(unsafe.Slice(unsafe.StringData(s), len(s))) }

// PrefetchAt is Prefetch for the values at some indexes, which need not be in range.
func PrefetchAt[T any](values []T, indexes []uint32) {
	prefetch(unsafe.Pointer(unsafe.SliceData(values)), int(unsafe.Sizeof(values[0])), indexes)
}
