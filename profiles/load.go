package profiles

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/mcpclient"
)

// Load reads the configuration. It starts nothing.
//
// An error means bad configuration. It names the file, variable or flag, the
// key, and the nearest valid key or the form of a valid value; it never holds
// a secret. A mount that only lacks a variable is no error: it is returned as
// a mount that is down.
func Load(options Options) (*Config, error) {
	presets, err := parse(presetsYAML, ".yaml")
	if err != nil {
		return nil, fmt.Errorf("the built-in presets: %w", err)
	}
	return load(options, presets, newMCPClient)
}

func newMCPClient(c mcpclient.Config) mounts.Mount { return mcpclient.New(c) }

// A loader holds what the steps of one [Load] share.
type loader struct {
	env     environ
	version string
	config  *Config
	secrets secretSet
	// classes are the effects that presets give to tools by their exact names.
	classes map[string]mounts.Effect
	connect func(mcpclient.Config) mounts.Mount
	evm     evmSection
	hedera  hederaSection
	// guarded names the variables, beside [ownSecrets], that hold mdcp's own secrets.
	guarded []string
}

// load puts the user's layers over presets: a tree with the keys mounts and
// profiles, in the form of mdcp's own file.
func load(options Options, presets table, connect func(mcpclient.Config) mounts.Mount) (*Config, error) {
	l := newLoader(options, presets, connect)
	file, err := l.readFile(options.Path)
	if err != nil {
		return nil, err
	}
	return l.layer(options, presets, file)
}

func newLoader(options Options, presets table, connect func(mcpclient.Config) mounts.Mount) *loader {
	return &loader{
		env: newEnviron(options.Environ), version: options.Version, config: &Config{},
		secrets: secretSet{}, classes: presetClasses(presets), connect: connect,
	}
}

// layer makes the config from a parsed file, which it may alter.
func (l *loader) layer(options Options, presets, file table) (*Config, error) {
	r := l.newReader()
	own, servers := l.splitFile(field{r: r, value: file})
	if r.err != nil {
		return nil, r.err
	}
	edited, untouched := underFile(presets, own)
	merged, err := merge(edited, own, environmentLayer(l.env), flagLayer(options))
	if err != nil {
		return nil, err
	}
	root := field{r: r, value: merged}
	if l.readSettings(root); r.err != nil {
		return nil, r.err
	}
	if err := l.readEVM(root.get("evm")); err != nil {
		return nil, err
	}
	if err := l.readHedera(root.get("hedera")); err != nil {
		return nil, err
	}
	entries, err := l.readMounts(root.get("mounts"), field{r: r, value: own}.get("mounts").keys(), servers)
	if err != nil {
		return nil, err
	}
	chosen, err := l.choose(root, entries, untouched)
	if err != nil {
		return nil, err
	}
	for _, v := range r.used {
		l.secrets.named(v.name, v.value)
	}
	for _, name := range ownSecrets() {
		l.secrets.add(l.env[name])
	}
	l.config.Secrets = l.secrets.list()
	for _, e := range chosen {
		if e.own {
			addPresetAdvice(&e.spec)
		}
		e.spec.Identity, e.spec.Revision = l.identity(e), l.revision(e)
		l.config.Mounts = append(l.config.Mounts, e.spec)
	}
	if l.limitClients(root, entries); r.err != nil {
		return nil, r.err
	}
	return l.config, nil
}

func (l *loader) readFile(flag string) (table, error) {
	path := l.env.resolve(cmp.Or(flag, l.env["MDCP_CONFIG"]), "")
	var err error
	if path == "" {
		if path, err = l.env.defaultFile(); path == "" {
			l.config.Watch = l.env.defaultFiles()
			return table{}, err
		}
	}
	l.config.File, l.config.Watch = path, []string{path}
	file, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func (l *loader) newReader() *reader {
	return &reader{file: l.config.File, expander: expander{env: l.env, workspace: workspaceOf(l.config.File)}}
}

// workspaceOf returns the folder that a file's relative paths start at: its
// own, or the project's if it lies in a client's folder such as .vscode.
func workspaceOf(file string) string {
	dir := filepath.Dir(file)
	if slices.Contains([]string{".vscode", ".cursor", ".gemini", ".codex", ".roo"}, filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

func (l *loader) warnf(f field, format string, args ...any) {
	l.config.Warnings = append(l.config.Warnings, f.where()+": "+fmt.Sprintf(format, args...))
}

// merge lays each layer over those before it. Maps merge; lists replace.
func merge(layers ...table) (table, error) {
	k := koanf.New("\x00") // not a dot, which names and variables may hold
	for _, layer := range layers {
		if err := k.Load(confmap.Provider(layer, ""), nil); err != nil {
			return nil, fmt.Errorf("merging the configuration: %w", err)
		}
	}
	return k.Raw(), nil
}

func environmentLayer(env environ) table {
	sections := map[string]table{"limits": {}, "policy": {}}
	layer := table{"limits": sections["limits"], "policy": sections["policy"]}
	// The variables of the servers that mdcp replaces count, unless its own is set.
	for _, name := range []string{"DEFILLAMA_MCP_TOOLS", "DEBANK_MCP_TOOLS"} {
		if strings.EqualFold(env[name], "dynamic") {
			layer["tools"] = override{name, "dynamic"}
		}
	}
	for name, value := range env {
		key, ours := strings.CutPrefix(name, "MDCP_")
		if !ours || value == "" {
			continue
		}
		key = strings.ToLower(key)
		if section, rest, _ := strings.Cut(key, "_"); sections[section] != nil {
			sections[section][rest] = override{name, value}
		} else if slices.Contains([]string{"profile", "tools", "log_level", "state_dir", "store", "read_only"}, key) {
			layer[key] = override{name, value}
		}
	}
	return layer
}

func flagLayer(options Options) table {
	layer := table{}
	for key, value := range map[string]string{"profile": options.Profile, "tools": options.Tools, "log_level": options.LogLevel} {
		if value != "" {
			layer[key] = override{"--" + strings.ReplaceAll(key, "_", "-"), value}
		}
	}
	if options.ReadOnly {
		layer["read_only"] = override{"--read-only", "true"}
	}
	return layer
}

// required reads a setting that cannot do without its variables.
func required[T any](f field, read func(field) T) T {
	value := read(f)
	if len(f.r.missing) > 0 {
		f.failf("%s, or give a default as in ${VAR:-default}", strings.Join(f.r.missing, "; "))
	}
	return value
}

func oneOf(f field, valid ...string) string {
	return required(f, func(f field) string { return f.choice(valid...) })
}

func (l *loader) readSettings(root field) {
	c := l.config
	c.Tools = cmp.Or(oneOf(root.get("tools"), "code", "dynamic", "direct"), "code")
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError}
	c.LogLevel = levels[oneOf(root.get("log_level"), "debug", "info", "warn", "warning", "error")]

	stateDir, base := root.get("state_dir"), root.r.workspace
	if _, ok := stateDir.value.(override); ok {
		base = ""
	}
	c.StateDir = cmp.Or(l.env.resolve(required(stateDir, field.text), base), l.env.stateDir())

	limits := root.get("limits")
	limits.only("timeout", "memory", "calls", "concurrency", "output")
	c.Limits = Limits{
		Timeout:     required(limits.get("timeout"), field.duration),
		Memory:      required(limits.get("memory"), func(f field) int64 { return f.size(16<<20, 1<<40, "256MiB") }),
		Calls:       required(limits.get("calls"), field.count),
		Concurrency: required(limits.get("concurrency"), field.count),
		Output:      required(limits.get("output"), func(f field) int { return int(f.size(1<<10, 1<<30, "24KiB")) }),
	}

	c.Policy = readPolicy(root.get("policy"))
	c.Store = l.readStore(root.get("store"))
	c.ReadOnly = required(root.get("read_only"), field.boolean)
	c.Expose = readExpose(root.get("expose"))
	l.readHTTP(root.get("http"))
}
