//go:build !linux

package worker

// limitAddressSpace does nothing where RLIMIT_DATA does not cover mapped memory.
func limitAddressSpace(uint64) {}
