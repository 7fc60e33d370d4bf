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
)

func commandKeys() []string { return []string{"command", "args", "cwd", "env", "env_file", "pass_env"} }
func urlKeys() []string     { return []string{"url", "headers", "transport"} }

func sharedKeys() []string { return []string{"tools", "effects", "timeout", "cache", "disabled"} }
func mountKeys() []string {
	return slices.Concat(commandKeys(), urlKeys(), sharedKeys(), []string{"handshake", "trailing_json"})
}

func reserved(name string) bool { return name == "state" || name == "tools" || name == "results" }

// An entry is one configured mount.
type entry struct {
	spec    mounts.Spec
	launch  mcpclient.Config
	inFile  bool
	skipped bool // a profile may name it, but it does not load
}

// readMounts reads every mount, chosen or not, so that no mistake lies hidden
// and every secret is known.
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
	e := &entry{spec: mounts.Spec{Name: name}, skipped: f.get("disabled").boolean()}
	if f.get("native").set() {
		l.readNative(e, f)
	} else {
		l.readLaunch(e, f)
	}
	tools := f.get("tools")
	tools.only("allow", "deny")
	e.spec.Allow, e.spec.Deny = tools.get("allow").texts(), tools.get("deny").texts()
	e.spec.Timeout = f.get("timeout").duration()
	l.finish(e, f)
	return e
}

// readLaunch reads how an MCP server is reached.
func (l *loader) readLaunch(e *entry, f field) {
	f.only(mountKeys()...)
	chosen, other := "command", urlKeys()
	if !f.get("command").set() {
		chosen, other = "url", commandKeys()
	}
	if !f.get(chosen).set() && !e.skipped {
		f.failf("needs a command or a url")
	}
	if stray := f.first(other...); stray.set() && f.get(chosen).set() {
		stray.failf("does not go with %s; remove one of them", chosen)
	}
	e.launch.Transport = f.get("transport").choice("http", "sse")
	if chosen == "command" {
		l.readCommand(e, f)
	} else {
		l.readURL(e, f.get("url"), f.get("headers"))
	}
	if launchesMDCP(e.launch) && l.readsSameFile(e.launch) {
		l.warnf(f, "skipped, because it launches mdcp with this same file")
		e.skipped = true
	}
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
	c, r := &e.launch, address.r
	mark := len(r.used)
	c.URL = address.word()
	for _, v := range r.used[mark:] {
		l.secrets.inURL(c.URL, v.value)
	}
	if address.set() && !isWebURL(c.URL) {
		unusable(address, "should be an http or https URL, such as https://example.com/mcp")
	}
	mark = len(r.used)
	c.Headers = headers.textMap()
	for _, v := range r.used[mark:] {
		l.secrets.unlessInnocent(v.value)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) }) {
			headers.failf("a name is not a valid header name; write each entry as a name and a value")
		}
		if seen[strings.ToLower(name)] {
			headers.get(name).failf("duplicate header; keep one")
		}
		seen[strings.ToLower(name)] = true
		c.Headers[name] = strings.TrimSpace(c.Headers[name])
		if strings.ContainsFunc(c.Headers[name], func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
			unusable(headers.get(name), "should be one line of text")
		}
		if strings.ContainsRune(c.Headers[name], noBreakSpace) {
			unusable(headers.get(name), "holds a no-break space; type a plain one")
		}
	}
}

// unusable reports a launch value that cannot work. Where the environment or
// another program's file is at fault, only that mount suffers.
func unusable(f field, problem string) {
	text, _ := f.value.(string)
	if !f.r.lenient && !strings.Contains(text, "${") {
		f.failf("%s", problem)
	} else if len(f.r.missing) == 0 {
		f.r.lacks(fmt.Sprintf("fix %s, which %s", f.key, problem))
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
	e.launch.Version = l.version

	l.secrets.inLaunch(e.launch, l.env)
	for _, v := range f.r.used {
		l.secrets.named(v.name, v.value)
	}
	if len(f.r.missing) > 0 {
		e.spec.Mount = mounts.Down(fmt.Sprintf("not set up: %s, then restart mdcp", strings.Join(f.r.missing, "; ")))
	} else if e.spec.Mount == nil {
		e.spec.Mount = l.connect(e.launch)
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
