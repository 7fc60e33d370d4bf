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
	place := os.Getenv("STORE_TEST_PLACE")
	if place == "" {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	s := storeAt(place)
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

func spawn(t *testing.T, place string) process {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), "STORE_TEST_PLACE="+place), os.Stderr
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

func processesRacingFromTheFirstOpenLoseNothing(t *testing.T, fresh func() string) {
	for range 3 {
		place := fresh()
		processes := make([]process, 6)
		for i := range processes {
			processes[i] = spawn(t, place)
		}
		for _, p := range processes {
			must(t, p.start.Close())
		}
		for _, p := range processes {
			must(t, p.Wait())
		}
		s := newStore(t, place)
		wantValue(t, s, "", "a", strconv.Itoa(len(processes)*increments))
		must(t, s.Check(t.Context()))
	}
}

func killedProcessLeavesWholeCommits(t *testing.T, fresh func() string) {
	for commits := range 5 {
		place := fresh()
		p := spawn(t, place)
		must(t, p.start.Close())
		for range commits {
			p.lines.Scan()
		}
		_ = p.Process.Kill() // it may have finished
		_ = p.Wait()
		s := newStore(t, place)
		must(t, s.Check(t.Context()))
		a, err := s.ReadState(t.Context(), "", "a")
		must(t, err)
		if n, _ := strconv.Atoi(string(a)); n < commits {
			t.Errorf("%d commits were reported and %d kept", commits, n)
		}
		wantValue(t, s, "", "b", string(a))
	}
}
