package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mdcp/mdcp/internal/text"
)

// An importer gathers clients' servers as mounts for one config file.
type importer struct {
	options Options
	env     environ
	presets table
	target  string
	// before is the target as parsed, and is empty if there is none yet.
	before table
	added  table
	report strings.Builder
}

// Import adds the servers in MCP clients' files to mdcp's config file, which
// need not exist, and returns a report that holds no secret. With no files it
// looks in the clients' usual places. It changes no client's file, and nothing
// at all if it fails, if dryRun is set, or if there is nothing new.
func Import(options Options, files []string, dryRun bool) (string, error) {
	im := &importer{options: options, env: newEnviron(options.Environ), added: table{}}
	var err error
	if im.presets, err = parse(presetsYAML, ".yaml"); err != nil {
		return "", fmt.Errorf("the built-in presets: %w", err)
	}
	sources := im.env.sources(files)
	old, err := im.openTarget(sources)
	if err != nil {
		return "", err
	}
	var found []source
	for _, s := range sources {
		switch listed, err := im.readSource(&s); {
		case err != nil && len(files) > 0:
			return "", err
		case listed:
			found = append(found, s)
		case len(files) > 0:
			return "", fmt.Errorf("%s: lists no servers under mcpServers, servers or mcp_servers", s.file)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			im.sayf("Skipped %v\n", err)
		}
	}
	if len(files) == 0 {
		for _, file := range im.env.projectFiles() {
			im.sayf("Not read: this folder's %s. If you trust it, run: mdcp import %[1]s\n", file)
		}
	}
	if len(found) == 0 {
		im.sayf("Found no servers of Claude Desktop, Claude Code, Cursor, VS Code or Codex. Name a file: mdcp import FILE")
		return im.report.String(), nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this program's path: %w", err)
	}
	if err := im.save(old, dryRun); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	if im.before != nil || len(im.added) > 0 {
		for _, s := range found {
			im.sayf("\nIn %s, put this in place of the imported servers:\n%s", s.file, s.entry(self, im.target))
		}
	}
	return im.report.String(), nil
}

func (im *importer) sayf(format string, args ...any) {
	fmt.Fprintf(&im.report, format+"\n", args...)
}

// openTarget chooses the file to write, and returns its text.
func (im *importer) openTarget(sources []source) ([]byte, error) {
	var err error
	if im.target = im.env.resolve(cmp.Or(im.options.Path, im.env["MDCP_CONFIG"]), ""); im.target == "" {
		if im.target, err = im.env.defaultFile(); err != nil {
			return nil, err
		}
	}
	if im.target == "" {
		defaults := im.env.defaultFiles()
		if len(defaults) == 0 {
			return nil, errors.New("there is no home folder; name the file to write with --config")
		}
		im.target = defaults[0]
	}
	if im.before, err = readFile(im.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", im.target, err)
	}
	isTarget := func(s source) bool { return s.file == im.target || sameFile(s.file, im.target) }
	if slices.ContainsFunc(im.env.sources(nil), isTarget) ||
		slices.ContainsFunc(clientKeys(), func(key string) bool { return im.before[key] != nil }) {
		return nil, fmt.Errorf("%s is a client's file, which import never changes; give it as an argument, and name mdcp's own file with --config", im.target)
	}
	if slices.ContainsFunc(sources, isTarget) {
		return nil, fmt.Errorf("%s is the file that import writes; name a client's file to read, or none", im.target)
	}
	if im.before == nil {
		return nil, nil
	}
	return readText(im.target)
}

// readSource takes a file's servers, and reports whether it lists any.
func (im *importer) readSource(s *source) (bool, error) {
	file, err := readFile(s.file)
	if err != nil {
		return false, fmt.Errorf("%s: %w", s.file, err)
	}
	l := newLoader(im.options, im.presets, newMCPClient)
	l.config.File = s.file
	root := field{r: l.newReader(), value: file}
	servers := l.listServers(root)
	if root.r.err != nil || len(servers)+len(l.config.Warnings) == 0 {
		return false, root.r.err
	}
	im.sayf("%s: %s", s.client, s.file)
	for _, server := range servers {
		s.section = cmp.Or(s.section, sectionOf(root, server))
		im.sayf("  %s: %s", text.Line(server.name, 80), im.take(*s, server))
	}
	if len(l.config.Warnings) > 0 {
		im.sayf("  The servers of single projects are left where they are.")
	}
	im.sayf("")
	return len(servers) > 0, nil
}

// take adds one server, and says what became of it.
func (im *importer) take(s source, server server) string {
	l := newLoader(im.options, im.presets, newMCPClient)
	l.config.File = s.file
	f := server.field
	f.r = l.newReader()
	f.r.lenient = true
	mount, err := s.convert(server.name, f)
	if err != nil {
		return "skipped: " + strings.TrimPrefix(err.Error(), s.file+": ")
	}
	check := field{l.newReader(), f.key, mount}
	if l.readOwnMount(server.name, check); check.r.err != nil {
		return "skipped: " + strings.TrimPrefix(check.r.err.Error(), s.file+": ")
	}
	name, outcome := im.place(server.name, mount)
	if name != server.name {
		outcome += " as " + text.Line(name, 80)
	}
	if mount["disabled"] != nil {
		outcome += ", disabled here"
	}
	outcome += " (" + describe(mount, l.secrets) + ")"
	for _, remedy := range check.r.missing {
		outcome += "\n    to use it, " + remedy
	}
	return outcome
}

// place finds the mount that reaches the same server, or adds one under a free name.
func (im *importer) place(name string, mount table) (placed, outcome string) {
	existing, _ := im.before["mounts"].(table)
	if twin, ok := findTwin(existing, mount); ok {
		return twin, "already mounted"
	}
	if twin, ok := findTwin(im.added, mount); ok {
		first, _ := im.added[twin].(table)
		joinTwins(first, mount)
		return twin, "found above"
	}
	// Under a built-in's name it would inherit that preset's keys and variables.
	if builtIn, _ := im.presets["mounts"].(table); reserved(name) || builtIn[name] != nil {
		name += "_server"
	}
	placed = name
	for n := 2; existing[placed] != nil || im.added[placed] != nil; n++ {
		placed = name + "_" + strconv.Itoa(n)
	}
	im.added[placed] = mount
	return placed, "new"
}

func findTwin(among, mount table) (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(among)) {
		other, _ := among[name].(table)
		differs := func(key string) bool { return !reflect.DeepEqual(other[key], mount[key]) }
		if !slices.ContainsFunc(append(commandKeys(), "url", "headers"), differs) {
			return name, true
		}
	}
	return "", false
}

// joinTwins makes one mount of two clients' entries. It is on if either was,
// and a tool that either switched off stays off.
func joinTwins(first, second table) {
	if second["disabled"] == nil {
		delete(first, "disabled")
	}
	a, _ := first["tools"].(table)
	b, _ := second["tools"].(table)
	if a == nil {
		put(first, "tools", b)
		return
	}
	deny, _ := a["deny"].([]any)
	more, _ := b["deny"].([]any)
	put(a, "deny", append(deny, slices.DeleteFunc(more, func(tool any) bool { return slices.Contains(deny, tool) })...))
	if allowed, limited := b["allow"].([]any); limited {
		if earlier, limited := a["allow"].([]any); limited {
			allowed = slices.DeleteFunc(allowed, func(tool any) bool { return !slices.Contains(earlier, tool) })
		}
		a["allow"] = allowed
	}
}

// keepDefaults lists the default profile's mounts in a file that had none,
// since a file's own mounts take their place.
func (im *importer) keepDefaults() {
	if existing, _ := im.before["mounts"].(table); len(existing) > 0 {
		return
	}
	var members []any
	for _, layer := range []table{im.presets, im.before} {
		profiles, _ := layer["profiles"].(table)
		if list, ok := profiles["default"].([]any); ok {
			members = list
		}
	}
	builtIn, _ := im.presets["mounts"].(table)
	for _, member := range members {
		if name, _ := member.(string); builtIn[name] != nil {
			im.added[name] = table{}
		}
	}
}

func (im *importer) save(old []byte, dryRun bool) error {
	if len(im.added) == 0 {
		im.sayf("Nothing to add to %s.", im.target)
		return nil
	}
	count := text.Count(len(im.added), "server")
	im.keepDefaults()
	updated, err := im.extend(old)
	if err != nil {
		return err
	}
	if dryRun {
		im.sayf("Would add %s to %s.", count, im.target)
		return nil
	}
	backup, err := replaceFile(im.target, updated)
	if err != nil {
		return err
	}
	im.sayf("Added %s to %s. Check with: mdcp doctor", count, im.target)
	if backup != "" {
		im.sayf("The earlier file is kept as %s.", backup)
	}
	if !absent(im.before["profile"]) {
		im.sayf("The file chooses a profile: add the new mounts to it, or they will not load.")
	}
	return nil
}
