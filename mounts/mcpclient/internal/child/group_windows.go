package child

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// assumedStart is how long a child is taken to be starting, since a pipe
// cannot be asked what it holds without blocking on its reader.
const assumedStart = 10 * time.Second

// A group is a job object. The system kills it when its handle is closed,
// which also happens when this process dies.
type group struct {
	started time.Time
	job     windows.Handle
	closed  sync.Once
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := viaShell(cmd); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{started: time.Now(), job: job}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	if err := g.adopt(cmd.Process.Pid); err != nil {
		g.release()
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return g, nil
}

func (g *group) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	return errors.Join(windows.AssignProcessToJobObject(g.job, process), windows.CloseHandle(process))
}

// viaShell writes the command line of a batch file, such as npx.cmd. cmd.exe
// reads it, and would take & or | in an unquoted argument for its own syntax.
func viaShell(cmd *exec.Cmd) error {
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	words := make([]string, len(cmd.Args))
	for i, arg := range cmd.Args {
		if strings.ContainsAny(arg, "\"%\r\n") {
			return errors.New(`a batch file cannot be given ", % or a line break safely; run the program behind it, such as node`)
		}
		trailing := len(arg) - len(strings.TrimRight(arg, `\`))
		words[i] = `"` + arg + strings.Repeat(`\`, trailing) + `"`
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`
	return nil
}

// terminate kills: Windows has no gentler signal for a windowless child.
func (g *group) terminate() { g.release() }

func (g *group) kill() { g.release() }

func (g *group) release() { g.closed.Do(func() { _ = windows.CloseHandle(g.job) }) }

func (g *group) behind(*os.File) bool { return time.Since(g.started) < assumedStart }

// executable returns path, with its extension, if it is a program.
func executable(path string) (string, bool) {
	found, err := exec.LookPath(path)
	return found, err == nil
}
