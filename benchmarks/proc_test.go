package benchmarks

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// hasProc says whether processes can be measured here.
const hasProc = runtime.GOOS == "linux"

// memoryMethod tells a reader what watchMemory measures.
const memoryMethod = "Memory is the highest sum of resident memory over a fresh server and its workers, read from `/proc` " +
	"with 2 ms between readings, in runs apart from the timed ones. A page that two processes share counts twice."

// A procStat is one process, as /proc shows it.
type procStat struct {
	pid      int
	resident int // bytes
}

// procTree returns a process, then all its descendants.
func procTree(root int) []procStat {
	entries, _ := os.ReadDir("/proc") // a failure gives an empty tree, which callers refuse
	var tree []procStat
	children := map[int][]procStat{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name may hold spaces, so fields are counted from its end: see proc(5).
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if err != nil || len(fields) < 22 {
			continue // it has just ended
		}
		parent, _ := strconv.Atoi(string(fields[1]))
		pages, _ := strconv.Atoi(string(fields[21]))
		process := procStat{pid, pages * os.Getpagesize()}
		if pid == root {
			tree = append(tree, process)
		} else if !borrowsMemory(fields[6]) {
			children[parent] = append(children[parent], process)
		}
	}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].pid]...)
	}
	return tree
}

// borrowsMemory reads a process's flags. Between vfork and exec a child shows
// all of its parent's memory as its own.
func borrowsMemory(flags []byte) bool {
	const forkedWithoutExec = 0x40
	bits, _ := strconv.ParseUint(string(flags), 10, 64)
	return bits&forkedWithoutExec != 0
}

func residentMB(processes []procStat) (sum float64) {
	for _, process := range processes {
		sum += float64(process.resident) / 1e6
	}
	return sum
}

func openDescriptors(b *testing.B, processes []procStat) (sum int) {
	for _, process := range processes {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", process.pid))
		if err != nil && process.pid == os.Getpid() { // a worker may have just ended
			b.Fatal(err)
		}
		sum += len(entries)
	}
	return sum
}

// watchMemory returns the peak, in MB, of a process tree while work runs.
func watchMemory(b *testing.B, root int, work func()) float64 {
	done, result := make(chan struct{}), make(chan float64, 1)
	go func() {
		for peak := 0.0; ; {
			peak = max(peak, residentMB(procTree(root)))
			select {
			case <-done:
				result <- max(peak, residentMB(procTree(root)))
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	func() {
		defer close(done) // also when work fails the benchmark
		work()
	}()
	peak := <-result
	if peak == 0 {
		b.Fatalf("/proc shows no memory for process %d", root)
	}
	return peak
}
