package child

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// locate finds a command. Desktop apps give a bare PATH, so the folders of
// package managers are searched after it. A folder found that way, or named
// in the command, joins env's PATH: npx needs the node that lies beside it.
func locate(command, dir string, env variables) (string, error) {
	home := cmp.Or(env["HOME"], env["USERPROFILE"])
	if rest, ok := strings.CutPrefix(command, "~/"); ok && home != "" {
		command = filepath.Join(home, rest)
	}
	onPath := slices.DeleteFunc(filepath.SplitList(env["PATH"]), func(folder string) bool { return !filepath.IsAbs(folder) })
	if filepath.Base(command) != command {
		return locatePath(command, dir, env, onPath)
	}
	folders := slices.Clone(onPath)
	for _, folder := range installFolders(home, env) {
		if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	for i, folder := range folders {
		if path, ok := executable(filepath.Join(folder, command)); ok {
			if i >= len(onPath) {
				env["PATH"] = joinPath(folder, env["PATH"])
			}
			return path, nil
		}
	}
	remedy := "install it, or give its full path"
	if strings.Contains(command, " ") {
		remedy = "put the program alone in command, and the rest in args"
	}
	return "", fmt.Errorf("command %q not found; %s. Looked in %s", command, remedy, strings.Join(folders, ", "))
}

// locatePath checks a command that names its folder.
func locatePath(command, dir string, env variables, onPath []string) (string, error) {
	written := command
	if !filepath.IsAbs(command) {
		var err error
		if command, err = filepath.Abs(filepath.Join(dir, command)); err != nil {
			return "", err
		}
	}
	path, ok := executable(command)
	if !ok {
		if _, err := os.Stat(command); err == nil {
			return "", fmt.Errorf("command %q is not executable; make it so, or name its interpreter as the command", command)
		}
		return "", fmt.Errorf("command %q not found; correct the path, and put any arguments in args", written)
	}
	if folder := filepath.Dir(path); !slices.Contains(onPath, folder) {
		env["PATH"] = joinPath(env["PATH"], folder)
	}
	return path, nil
}

func joinPath(first, second string) string {
	const separator = string(os.PathListSeparator)
	return strings.Trim(first+separator+second, separator)
}

// installFolders lists where package managers put programs, best first.
func installFolders(home string, env variables) []string {
	var folders []string
	for folder := range strings.FieldsSeq(`.local/bin .volta/bin .bun/bin .cargo/bin .deno/bin go/bin
		.npm-global/bin .asdf/shims .local/share/mise/shims .local/share/fnm/aliases/default/bin`) {
		folders = append(folders, filepath.Join(home, folder))
	}
	if runtime.GOOS == "windows" {
		return append(folders, filepath.Join(env["APPDATA"], "npm"), filepath.Join(env["PROGRAMFILES"], "nodejs"), filepath.Join(home, "scoop", "shims"))
	}
	folders = append(folders, nvmFolders(cmp.Or(env["NVM_DIR"], filepath.Join(home, ".nvm")))...)
	return append(folders, "/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin")
}

// nvmFolders lists the folders of nvm's Node versions, newest first.
func nvmFolders(nvm string) []string {
	root := filepath.Join(nvm, "versions", "node")
	versions, _ := os.ReadDir(root) // nvm need not be installed
	slices.SortFunc(versions, func(a, b os.DirEntry) int { return slices.Compare(numbers(b.Name()), numbers(a.Name())) })
	var folders []string
	for _, version := range versions {
		folders = append(folders, filepath.Join(root, version.Name(), "bin"))
	}
	return folders
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		n, _ := strconv.Atoi(part) // anything else sorts as zero
		parts = append(parts, n)
	}
	return parts
}
