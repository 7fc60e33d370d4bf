package profiles

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/joho/godotenv"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/mcpclient"
	"github.com/mdcp/mdcp/mounts/openapi"
)

func commandKeys() []string { return []string{"command", "args", "cwd", "env", "env_file", "pass_env"} }
func urlKeys() []string     { return []string{"url", "headers", "transport", "oauth"} }
func apiKeys() []string     { return []string{"openapi", "base_url", "headers"} }

func sharedKeys() []string {
	return []string{"tools", "effects", "timeout", "cache", "disabled", "summary", "guide"}
}

// mountKeys are the keys of an MCP server's entry.
func mountKeys() []string {
	return slices.Concat(commandKeys(), urlKeys(), sharedKeys(), []string{"handshake", "trailing_json", "flatten", "adapter"})
}

func reserved(name string) bool { return name == "state" || name == "tools" || name == "results" }

// An entry is one configured mount.
type entry struct {
	spec     mounts.Spec
	launch   mcpclient.Config
	api      openapi.Config // in place of launch, if it has a document
	flatten  bool
	adapter  string
	upstream bool // it is neither native nor down
	own      bool // it is under mounts, not in a client's section
	inFile   bool
	skipped  bool // a profile may name it, but it does not load
}

// readMounts reads the file's mounts, chosen or not, so that no mistake lies
// hidden and every secret is known.
func (l *loader) readMounts(section field, inFile []string, servers []server) (map[string]*entry, error) {
	entries := map[string]*entry{}
	for _, name := range section.keys() {
		f := section.get(name)
		f.r = l.newReader()
		if reserved(name) {
			f.failf("mdcp itself uses this name; choose another, such as %s_server", name)
		}
		entries[name] = l.readOwnMount(name, f)
		entries[name].inFile = slices.Contains(inFile, name)
		if f.r.err != nil {
			return nil, f.r.err
		}
	}
	for _, s := range servers {
		f, name := s.field, s.name
		f.r = l.newReader()
		f.r.lenient = true
		if reserved(name) {
			name += "_server"
			for entries[name] != nil || slices.ContainsFunc(servers, func(s server) bool { return s.name == name }) {
				name += "_"
			}
			l.warnf(f, "mdcp itself uses this name, so the server is mounted as %s", name)
		}
		if other := entries[name]; other != nil && other.inFile {
			f.failf("the file has two mounts of this name; rename one")
		}
		entries[name] = l.readServer(name, f)
		if f.r.err != nil {
			return nil, f.r.err
		}
	}
	return entries, nil
}

func (l *loader) readOwnMount(name string, f field) *entry {
	e := &entry{spec: mounts.Spec{Name: name}, own: true, skipped: f.get("disabled").boolean()}
	if f.get("native").set() {
		l.readNative(e, f)
	} else {
		l.readLaunch(e, f)
		l.placeMirror(e, f)
	}
	tools := f.get("tools")
	tools.only("allow", "deny")
	e.spec.Allow, e.spec.Deny = tools.get("allow").texts(), tools.get("deny").texts()
	e.spec.Timeout = f.get("timeout").duration()
	l.finish(e, f)
	return e
}

func (l *loader) readCommand(e *entry, f field) {
	c, base := &e.launch, f.r.workspace
	command := f.get("command")
	if _, isList := command.value.([]any); isList {
		command.failf("should be the program alone; put its arguments in args")
	}
	if c.Command = command.word(); c.Command == "" && command.set() {
		unusable(command, "is empty; name a program")
	}
	// Only the first word counts: "npx @scope/server" is a mistake, not a path.
	if program, _, _ := strings.Cut(c.Command, " "); strings.ContainsAny(program, `/\`) {
		c.Command = l.env.resolve(c.Command, base)
	}
	c.Args = f.get("args").texts()
	c.Dir = l.env.resolve(f.get("cwd").text(), base)
	c.Env = l.readEnvFile(f.first("env_file", "envFile"))
	maps.Copy(c.Env, f.get("env").textMap())
	for name := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			f.get("env").failf("a name is empty or holds =; write each entry as a name and a value")
		}
	}
	c.PassEnv = f.get("pass_env").texts()
	for _, pattern := range c.PassEnv {
		if _, err := path.Match(pattern, ""); err != nil || strings.Contains(pattern, "=") {
			f.get("pass_env").failf("should list names or patterns, such as RPC_URL_*")
		}
	}
}

func (l *loader) readEnvFile(f field) map[string]string {
	name := l.env.resolve(f.word(), f.r.workspace)
	if name == "" {
		return map[string]string{}
	}
	if !slices.Contains(l.config.Watch, name) {
		l.config.Watch = append(l.config.Watch, name)
	}
	text, err := readText(name)
	if err == nil {
		var variables map[string]string
		// The parser would drop the $WORD in a password, so it never sees a $.
		if variables, err = godotenv.Unmarshal(strings.ReplaceAll(string(text), "$", "\x00")); err == nil {
			for name, value := range variables {
				variables[name] = strings.ReplaceAll(value, "\x00", "$")
			}
			return variables
		}
		err = errors.New("each line should be NAME=value") // the parser's message quotes the file
	}
	f.r.lacks(fmt.Sprintf("fix %s (%v)", name, err))
	return map[string]string{}
}

func (l *loader) readURL(e *entry, address, headers field) {
	e.launch.URL = l.location(address)
	if address.set() && !isWebURL(e.launch.URL) {
		unusable(address, "should be an http or https URL, such as https://example.com/mcp")
	}
	e.launch.Headers = l.readHeaders(headers)
}

// location reads what may be a URL, and notes the secrets in it.
func (l *loader) location(f field) string {
	mark := len(f.r.used)
	address := f.word()
	if !strings.Contains(address, "://") {
		return address
	}
	for _, v := range f.r.used[mark:] {
		if isWebURL(v.value) && strings.HasSuffix(v.value, "/") { // ${ROOT}/path, however ROOT ends
			address = strings.Replace(address, v.value+"/", v.value, 1)
		}
		l.secrets.inURL(address, v.value)
	}
	l.secrets.named("", address)
	return address
}

func (l *loader) readHeaders(headers field) map[string]string {
	r := headers.r
	mark := len(r.used)
	values := headers.textMap()
	for _, v := range r.used[mark:] {
		l.secrets.unlessInnocent(v.value)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) }) {
			headers.failf("a name is not a valid header name; write each entry as a name and a value")
		}
		if seen[strings.ToLower(name)] {
			headers.get(name).failf("duplicate header; keep one")
		}
		seen[strings.ToLower(name)] = true
		values[name] = strings.TrimSpace(values[name])
		if strings.ContainsFunc(values[name], func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
			unusable(headers.get(name), "should be one line of text")
		}
		if strings.ContainsRune(values[name], noBreakSpace) {
			unusable(headers.get(name), "holds a no-break space; type a plain one")
		}
		l.secrets.named(name, values[name])
	}
	return values
}

// unusable reports a launch value that cannot work. Where the environment or
// another program's file is at fault, only that mount suffers.
func unusable(f field, problem string) {
	text, _ := f.value.(string)
	if !f.r.lenient && !strings.Contains(text, "${") {
		f.failf("%s", problem)
	} else if len(f.r.missing) == 0 {
		culprit := f.key
		if f.r.filled && len(f.r.used) > 0 && strings.HasPrefix(text, "${"+f.r.used[0].name+"}") {
			culprit = f.r.used[0].name // a preset's key would mean nothing to its user
		}
		f.r.lacks(fmt.Sprintf("fix %s, which %s", culprit, problem))
	}
}

// finish reads the keys that every kind of entry shares, and makes the mount.
func (l *loader) finish(e *entry, f field) {
	if name := e.spec.Name; strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		f.failf("a mount's name should be one line of text")
	}
	effects := f.get("effects")
	for _, pattern := range effects.keys() {
		class := effects.get(pattern).choice(string(mounts.View), string(mounts.Write), string(mounts.Chain))
		if class == "" && len(f.r.missing) == 0 {
			effects.get(pattern).failf("should be view, write or chain")
		}
		if class != "" {
			if e.spec.Effects == nil {
				e.spec.Effects = map[string]mounts.Effect{}
			}
			e.spec.Effects[pattern] = mounts.Effect(class)
		}
	}
	e.spec.Cache = readCache(f.get("cache"))
	e.launch.Handshake = f.get("handshake").choice("legacy")
	e.launch.TrailingJSON = f.get("trailing_json").boolean()
	e.launch.Name, e.launch.Version, e.launch.Effects = e.spec.Name, l.version, l.classes
	e.flatten = f.get("flatten").boolean()
	e.adapter = f.get("adapter").choice(slices.Sorted(maps.Keys(adapters()))...)
	e.spec.Summary, e.spec.Guide = f.get("summary").prose(), f.get("guide").prose()

	l.secrets.inLaunch(e.launch, l.env)
	for _, v := range f.r.used {
		l.secrets.named(v.name, v.value)
	}
	if len(f.r.missing) > 0 {
		e.spec.Mount = mounts.Down(fmt.Sprintf("not set up: %s, then restart mdcp", strings.Join(f.r.missing, "; ")))
	} else if e.spec.Mount == nil {
		e.spec.Mount, e.upstream = l.build(e), true
	}
}

// defaultCacheLife is what "cache: true" stands for.
const defaultCacheLife = time.Minute

func readCache(f field) *time.Duration {
	switch strings.ToLower(f.word()) {
	case "":
		return nil
	case "false", "off", "no", "0", "0s":
		return new(time.Duration)
	case "true", "on", "yes":
		return new(defaultCacheLife)
	}
	return new(f.duration())
}
