package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// environ is an environment, and the user's folders that follow from it.
type environ map[string]string

func newEnviron(pairs []string) environ {
	env := make(environ, len(pairs))
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env[foldVariable(name)] = value
		}
	}
	return env
}

func foldVariable(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func (e environ) lookup(name string) (string, bool) {
	value, ok := e[foldVariable(name)]
	return value, ok
}

func (e environ) home() string {
	if home := e["USERPROFILE"]; runtime.GOOS == "windows" && home != "" {
		return home
	}
	return e["HOME"]
}

// resolve expands a leading ~ and makes a relative path start at base.
func (e environ) resolve(path, base string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && e.home() != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(e.home(), rest)
	}
	if path == "" || filepath.IsAbs(path) || os.IsPathSeparator(path[0]) {
		return path
	}
	path = filepath.Join(base, path)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// folders lists the places for mdcp's files of one kind, the preferred first.
func (e environ) folders(xdgVariable, windowsVariable, underHome string) []string {
	if dir := e[xdgVariable]; filepath.IsAbs(dir) {
		return []string{filepath.Join(dir, "mdcp")}
	}
	var dirs []string
	if dir := e[windowsVariable]; runtime.GOOS == "windows" && dir != "" {
		dirs = append(dirs, filepath.Join(dir, "mdcp"))
	}
	if home := e.home(); home != "" {
		if runtime.GOOS == "darwin" {
			dirs = append(dirs, filepath.Join(home, "Library", "Application Support", "mdcp"))
		}
		dirs = append(dirs, filepath.Join(home, underHome, "mdcp"))
	}
	return dirs
}

func (e environ) stateDir() string {
	if dirs := e.folders("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state"); len(dirs) > 0 {
		return dirs[0]
	}
	return ""
}

// defaultFile finds the user's config file, if there is one. It never looks in
// the working directory: config runs commands.
func (e environ) defaultFile() (string, error) {
	var found []string
	for _, path := range e.defaultFiles() {
		if _, err := os.Lstat(path); err == nil {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("found both %s and %s; keep one, or choose with --config", found[0], found[1])
}

// defaultFiles lists where the user's config file may be, the preferred first.
func (e environ) defaultFiles() []string {
	var paths []string
	for _, dir := range e.folders("XDG_CONFIG_HOME", "APPDATA", ".config") {
		for _, ext := range []string{".yaml", ".yml", ".toml", ".json", ".jsonc"} {
			if filepath.IsAbs(dir) {
				paths = append(paths, filepath.Join(dir, "config"+ext))
			}
		}
	}
	return paths
}
