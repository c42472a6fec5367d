//go:build !linux

package kernel

// Gather does nothing outside Linux.
func Gather([]int8) {}
