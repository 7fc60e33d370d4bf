//go:build unix

package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardScript waits in the child's group for a pipe that only this process
// holds. If this process is killed, the pipe closes and the group goes too.
// Linux's parent-death signal would miss the server behind npx or a shell.
const guardScript = `trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0`

// A group is a process group.
type group struct {
	guard    *exec.Cmd // nil where there is no shell
	lifeline pipe

	mu sync.Mutex
	id int // zero once released, since the number may be used again
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	if g.lifeline.open() == nil {
		defer closeAll(g.lifeline.r)
		guard := &exec.Cmd{
			Path: "/bin/sh", Args: []string{"mdcp-guard", "-c", guardScript}, Env: []string{"PATH=/usr/bin:/bin"},
			Stdin: g.lifeline.r, SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: g.id},
		}
		if guard.Start() == nil {
			g.guard = guard
		}
	}
	return g, nil
}

func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal) // the group may be empty
	}
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() { g.signal(syscall.SIGKILL) }

// release kills what is left of the group and forgets it.
func (g *group) release() {
	g.kill()
	g.mu.Lock()
	g.id = 0
	g.mu.Unlock()
	closeAll(g.lifeline.w)
	if g.guard != nil {
		_ = g.guard.Wait() // it was killed
	}
}

// behind reports whether bytes wait in the pipe.
func (*group) behind(input *os.File) bool {
	conn, err := input.SyscallConn()
	if err != nil {
		return false
	}
	unread := false
	_ = conn.Control(func(fd uintptr) { // a closed pipe holds nothing
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(ready, 0)
		unread = err != nil || ready[0].Revents&unix.POLLIN != 0
	})
	return unread
}

// executable returns path if it is a program.
func executable(path string) (string, bool) {
	info, err := os.Stat(path)
	return path, err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
