package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Gather asks for rows to be kept in huge pages. In a virtual machine Scan else spends
// half its time finding small ones. A kernel that cannot do it is only slower.
func Gather(rows []int8) {
	const huge = 2 << 20
	if len(rows) >= huge {
		start := uintptr(unsafe.Pointer(&rows[0]))
		from, to := start&^(huge-1), (start+uintptr(len(rows))+huge-1)&^(huge-1)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_COLLAPSE)
	}
}
