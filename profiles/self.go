package profiles

import (
	"os"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/mounts/mcpclient"
)

// launchesMDCP reports whether a launch runs mdcp: directly, under another
// name, or through a wrapper such as sh -c or go run.
func launchesMDCP(c mcpclient.Config) bool {
	if namesMDCP(c.Command) {
		return true
	}
	line := strings.Fields(c.Command + " " + strings.Join(c.Args, " "))
	serve := slices.IndexFunc(line, func(word string) bool { return strings.Trim(word, `"';`) == "serve" })
	if serve < 0 {
		return false
	}
	for i, word := range line[:serve] {
		if namesMDCP(word) && (i+1 == serve || strings.HasPrefix(line[i+1], "--")) {
			return true
		}
	}
	self, err := os.Executable()
	return err == nil && sameFile(self, c.Command)
}

func namesMDCP(word string) bool {
	word = strings.ToLower(strings.Trim(word, `"'`))
	word, _, _ = strings.Cut(word[strings.LastIndexAny(word, `/\`)+1:], "@")
	return word == "mdcp" || word == "mdcp.exe"
}

// readsSameFile reports whether an mdcp so launched would read the file that
// this one did, and so launch itself without end.
func (l *loader) readsSameFile(c mcpclient.Config) bool {
	file := c.Env["MDCP_CONFIG"]
	if file == "" && passes(c.PassEnv, "MDCP_CONFIG") {
		file = l.env["MDCP_CONFIG"]
	}
	args := c.Args
	if !namesMDCP(c.Command) {
		args = strings.Fields(strings.Join(args, " "))
	}
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--config="); ok {
			file = value
		} else if arg == "--config" && i+1 < len(args) {
			file = args[i+1]
		}
	}
	if file == "" {
		file, _ = l.env.defaultFile() // if that fails, the child stops by itself
	}
	return sameFile(l.env.resolve(strings.Trim(file, `"'`), c.Dir), l.config.File)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
