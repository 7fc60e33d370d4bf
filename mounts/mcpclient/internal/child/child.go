// Package child runs an upstream's process: it finds the command, builds the
// environment, keeps the tail of standard error, and sees to it that nothing
// the process started outlives it.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// stopGrace is the wait after closing the input, and again after SIGTERM.
	stopGrace = time.Second
	// orphanGrace is how long the rest of the group may outlast its leader.
	orphanGrace = 300 * time.Millisecond
)

// A Spec describes a process to start.
type Spec struct {
	Command string
	Args    []string
	Dir     string
	Env     map[string]string
	PassEnv []string
	// Stderr receives standard error. It must not block.
	Stderr io.Writer
}

// A Process is a running child and all that it starts.
type Process struct {
	Stdin  io.Writer
	Stdout io.Reader

	cmd                   *exec.Cmd
	group                 *group
	stdin, stdout, stderr pipe
	done                  chan struct{}
	stop                  sync.Once
}

type pipe struct{ r, w *os.File }

func (p *pipe) open() (err error) {
	p.r, p.w, err = os.Pipe()
	return err
}

// closeAll closes files, of which any may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Start runs the process. Call Stop to release it, even after it has exited.
func Start(spec Spec) (*Process, error) {
	cmd, err := command(spec)
	if err != nil {
		return nil, err
	}
	// The pipes are made here because Wait would close exec's own too early.
	p := &Process{cmd: cmd, done: make(chan struct{})}
	err = errors.Join(p.stdin.open(), p.stdout.open(), p.stderr.open())
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin.r, p.stdout.w, p.stderr.w
		p.group, err = startGroup(cmd)
	}
	closeAll(p.stdout.w, p.stderr.w)
	if err != nil {
		closeAll(p.stdin.r, p.stdin.w, p.stdout.r, p.stderr.r)
		return nil, fmt.Errorf("cannot run %s: %w", spec.Command, err)
	}
	p.Stdin, p.Stdout = p.stdin.w, p.stdout.r
	go p.watch(spec.Stderr)
	return p, nil
}

func command(spec Spec) (*exec.Cmd, error) {
	if spec.Dir != "" {
		if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the working directory %s is not a folder; create it or correct the mount", spec.Dir)
		}
	}
	env, err := environment(os.Environ(), spec.PassEnv, spec.Env)
	if err != nil {
		return nil, err
	}
	path, err := locate(spec.Command, spec.Dir, env)
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: append([]string{path}, spec.Args...), Dir: spec.Dir, Env: env.list()}, nil
}

// watch reaps the leader, then ends the rest of its group.
func (p *Process) watch(stderr io.Writer) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(stderr, p.stderr.r) // it ends when the pipe does
	}()
	_ = p.cmd.Wait() // Status reports it
	p.group.terminate()
	within(orphanGrace, drained)
	p.group.release()
	closeAll(p.stdin.r, p.stderr.r)
	close(p.done)
}

// Done is closed once the process has exited and its group is killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status says how the process ended, such as "exit status 2". It is valid
// once Done is closed.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Behind reports whether the process has yet to read what was written to it.
// That tells a slow starter from a server that ignores a message.
func (p *Process) Behind() bool { return p.group.behind(p.stdin.r) }

// Stop closes the input, then escalates to SIGTERM and SIGKILL. It returns
// as soon as the group is gone.
func (p *Process) Stop() {
	p.stop.Do(func() {
		closeAll(p.stdin.w)
		if !within(stopGrace, p.done) {
			p.group.terminate()
		}
		if !within(stopGrace, p.done) {
			p.group.kill()
			_ = p.cmd.Process.Kill() // in case it left the group
			within(stopGrace, p.done)
		}
		closeAll(p.stdout.r)
	})
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
