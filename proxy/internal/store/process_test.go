package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"testing"
)

const increments = 10

// TestMain lets the test binary play another mdcp. It says when it is ready,
// starts when its input ends, and prints a line for each commit.
func TestMain(m *testing.M) {
	dir := os.Getenv("STORE_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	s := New(dir)
	for range increments {
		if err := increment(context.Background(), s); err != nil {
			log.Fatal(err)
		}
		fmt.Println("committed")
	}
	if err := s.Close(); err != nil {
		log.Fatal(err)
	}
}

// increment adds one to both "a" and "b", trying again after a conflict.
func increment(ctx context.Context, s *Store) error {
	for {
		old, err := s.ReadState(ctx, "", "a")
		if err != nil {
			return err
		}
		n, _ := strconv.Atoi(string(old))
		next := []byte(strconv.Itoa(n + 1))
		err = s.CommitState(ctx, "", StateChange{Read: map[string][]byte{"a": old}, Written: map[string][]byte{"a": next, "b": next}})
		if _, conflict := errors.AsType[*ConflictError](err); !conflict {
			return err
		}
	}
}

type process struct {
	*exec.Cmd
	start io.Closer
	lines *bufio.Scanner
}

func spawn(t *testing.T, dir string) process {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), "STORE_TEST_DIR="+dir), os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := process{cmd, stdin, bufio.NewScanner(stdout)}
	if !p.lines.Scan() {
		t.Fatal("the process did not start")
	}
	return p
}

func TestProcessesRacingFromTheFirstOpenLoseNothing(t *testing.T) {
	for range 3 {
		dir := t.TempDir() + "/new/state"
		processes := make([]process, 6)
		for i := range processes {
			processes[i] = spawn(t, dir)
		}
		for _, p := range processes {
			must(t, p.start.Close())
		}
		for _, p := range processes {
			must(t, p.Wait())
		}
		s := newStore(t, dir)
		wantValue(t, s, "", "a", strconv.Itoa(len(processes)*increments))
		must(t, s.Check(t.Context()))
	}
}

func TestKilledProcessLeavesWholeCommits(t *testing.T) {
	for commits := range 5 {
		dir := t.TempDir()
		p := spawn(t, dir)
		must(t, p.start.Close())
		for range commits {
			p.lines.Scan()
		}
		_ = p.Process.Kill() // it may have finished
		_ = p.Wait()
		s := newStore(t, dir)
		must(t, s.Check(t.Context()))
		a, err := s.ReadState(t.Context(), "", "a")
		must(t, err)
		if n, _ := strconv.Atoi(string(a)); n < commits {
			t.Errorf("%d commits were reported and %d kept", commits, n)
		}
		wantValue(t, s, "", "b", string(a))
	}
}
