package worker

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// limitAddressSpace makes one huge allocation fail at once, before the watch
// could see it. If the system refuses, the watch still applies.
func limitAddressSpace(growth uint64) {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &limit) != nil {
		return
	}
	limit.Cur = min(limit.Cur, mappedData()+growth*shadowFactor)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}

// mappedData is what counts against RLIMIT_DATA already, or 0 if that is unknown.
func mappedData() uint64 {
	text, _ := os.ReadFile("/proc/self/statm")
	fields := strings.Fields(string(text))
	if len(fields) < 6 {
		return 0
	}
	pages, _ := strconv.ParseUint(fields[5], 10, 64)
	return pages * uint64(os.Getpagesize())
}
