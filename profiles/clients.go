package profiles

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mdcp/mdcp/internal/near"
	"github.com/mdcp/mdcp/mounts"
)

// A server is an entry in one of the sections where MCP clients list theirs.
type server struct {
	name  string
	field field
}

func ownKeys() []string {
	return []string{"mounts", "profiles", "profile", "limits", "policy", "evm", "hedera", "tools", "log_level", "state_dir",
		"store", "read_only", "expose", "http"}
}

// clientKeys are the top-level keys that mark a file as a client's.
func clientKeys() []string {
	return []string{"mcpServers", "servers", "mcp_servers", "mcp", "mcp.servers", "inputs", "numStartups", "globalShortcut"}
}

// splitFile parts mdcp's own settings from a client's servers. A file that has
// mounts, or nothing of a client's, is mdcp's and has no unknown keys.
func (l *loader) splitFile(root field) (table, []server) {
	own, keys := table{}, root.keys()
	foreign := !slices.Contains(keys, "mounts") && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(clientKeys(), key) })
	valid := append(ownKeys(), clientKeys()[:3]...)
	for _, key := range keys {
		f := root.get(key)
		switch {
		case slices.Contains(ownKeys(), key):
			if !foreign || !meansSomethingElse(root, key) {
				own[key] = f.value
			}
		case slices.Contains(clientKeys(), key), key == "$schema", strings.HasPrefix(key, "x-"):
		case !foreign:
			f.failf("unknown key; %s", suggest(key, valid))
		default:
			l.warnTypo(f, key, valid)
		}
	}
	// A later layer would hide a section of the wrong type.
	root.get("limits").keys()
	root.get("policy").keys()
	return own, l.listServers(root)
}

// meansSomethingElse knows the keys that Gemini CLI and Codex share with mdcp.
func meansSomethingElse(root field, key string) bool {
	_, isMap := root.get(key).value.(table)
	switch key {
	case "tools":
		return isMap
	case "profile":
		return root.get("mcp_servers").set() && (!root.get("profiles").set() || meansSomethingElse(root, "profiles"))
	case "profiles":
		profiles, _ := root.get(key).value.(table)
		for _, profile := range profiles {
			if _, isMap := profile.(table); isMap {
				return true
			}
		}
	}
	return false
}

func (l *loader) warnTypo(f field, key string, valid []string) {
	if meant, ok := near.Typo(key, valid); ok {
		l.warnf(f, "ignored; did you mean %q?", meant)
	}
}

func (l *loader) listServers(root field) []server {
	var servers []server
	mcp := root.get("mcp")
	for _, section := range []field{root.get("mcpServers"), root.get("servers"), root.get("mcp_servers"), root.get("mcp.servers"), mcp.get("servers")} {
		for _, name := range section.keys() {
			servers = append(servers, server{name, section.get(name)})
		}
	}
	projects, _ := root.get("projects").value.(table)
	for name := range projects {
		if local, _ := root.get("projects").get(name).get("mcpServers").value.(table); len(local) > 0 {
			l.warnf(root.get("projects"), "the servers of single projects are not mounted; move those you want to the top-level mcpServers")
			break
		}
	}
	// Gemini CLI switches servers on and off from outside their entries.
	allowed, excluded := mcp.get("allowed").texts(), mcp.get("excluded").texts()
	return slices.DeleteFunc(servers, func(s server) bool {
		return slices.Contains(excluded, s.name) || allowed != nil && !slices.Contains(allowed, s.name)
	})
}

// serverKeys are the keys of a client's entry that mdcp reads.
func serverKeys() []string {
	return append(mountKeys(), "type", "transportType", "enabled", "envFile", "env_vars", "serverUrl", "httpUrl",
		"http_headers", "env_http_headers", "bearer_token_env_var", "tool_timeout_sec",
		"includeTools", "enabled_tools", "excludeTools", "disabledTools", "disabled_tools")
}

// readServer reads a client's entry. Keys that only the client knows are ignored.
func (l *loader) readServer(name string, f field) *entry {
	e := &entry{spec: mounts.Spec{Name: name}, inFile: true}
	keys := f.keys()
	if e.skipped = switchedOff(f); e.skipped {
		return e
	}
	address := f.first("httpUrl", "url", "serverUrl")
	launchable := address.set() || f.get("command").set()
	for _, key := range keys {
		if slices.Contains(serverKeys(), key) {
			continue
		}
		if meant, ok := near.Typo(key, []string{"command", "url"}); ok && !launchable {
			f.get(key).failf("unknown key; did you mean %q?", meant)
		}
		l.warnTypo(f.get(key), key, serverKeys())
	}
	if filepath.Base(f.r.file) == "settings.json" && strings.HasPrefix(f.key, "mcpServers.") {
		braceVariables(f.get("env"))
		braceVariables(f.get("headers"))
	}
	switch kind := transportOf(f); {
	case !launchable:
		f.r.lacks("give " + f.key + " a command or a url")
	case kind == "ws" || kind == "websocket":
		f.r.lacks("give " + f.key + " a transport that mdcp speaks: stdio, http or sse")
	case f.get("command").set() && (kind == "stdio" || !address.set()):
		l.readCommand(e, f)
		for _, item := range passedVariables(f) {
			e.launch.PassEnv = append(e.launch.PassEnv, item.text())
		}
	default:
		l.readURL(e, address, serverHeaders(f))
		e.launch.Transport, e.launch.OAuth = serverTransport(f), l.readOAuth(f.get("oauth"))
	}
	if e.skipped = launchesMDCP(e.launch); e.skipped {
		l.warnf(f, "skipped, because it launches mdcp itself")
	}
	readServerTools(&e.spec, f)
	e.spec.Timeout = serverTimeout(f)
	l.finish(e, f)
	return e
}

func switchedOff(f field) bool {
	return f.get("disabled").boolean() || f.get("enabled").set() && !f.get("enabled").boolean()
}

// passedVariables returns the names in Codex's env_vars.
func passedVariables(f field) []field {
	items := f.get("env_vars").items()
	for i, item := range items {
		if named := item.get("name"); named.set() {
			items[i] = named
		}
	}
	return items
}

// serverTransport returns the transport that a remote server's entry pins, if any.
func serverTransport(f field) string {
	switch kind := transportOf(f); {
	case kind == "sse":
		return kind
	case kind == "http" || kind == "streamablehttp" || f.get("httpUrl").set():
		return "http"
	}
	return ""
}

func transportOf(f field) string {
	kind, _ := f.first("type", "transportType", "transport").value.(string)
	return near.Fold(kind)
}

// serverHeaders gathers the headers, and Codex's ways to take them from variables.
func serverHeaders(f field) field {
	headers, all := f.first("headers", "http_headers"), table{}
	for _, name := range headers.keys() {
		all[name] = headers.get(name).value
	}
	for name, variable := range f.get("env_http_headers").textMap() {
		if value, _ := f.r.env.lookup(variable); value != "" {
			all[name] = "${" + variable + "}"
		}
	}
	if token := f.get("bearer_token_env_var"); token.set() {
		if !isVariableName(token.word()) {
			token.failf("should be the name of a variable, not its value")
		}
		maps.DeleteFunc(all, func(name string, _ any) bool { return strings.EqualFold(name, "Authorization") })
		all["Authorization"] = "Bearer ${" + token.word() + "}"
	}
	headers.value = all
	return headers
}

var bareVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$([A-Za-z_]\w*)`) })

// braceVariables rewrites Gemini CLI's $VAR as ${VAR}, where VAR is set.
func braceVariables(f field) {
	t, _ := f.value.(table)
	for key, value := range t {
		if text, ok := value.(string); ok {
			t[key] = bareVariable().ReplaceAllString(text, "$${$1:-$$$1}")
		}
	}
}

// readServerTools honours a client's tool filters: a tool that its user
// switched off there must not come back through mdcp.
func readServerTools(spec *mounts.Spec, f field) {
	allow, deny := serverFilters(f)
	spec.Allow = allow.texts()
	for _, item := range deny {
		spec.Deny = append(spec.Deny, item.text())
	}
}

func serverFilters(f field) (allow field, deny []field) {
	tools := f.get("tools")
	allow = f.first("includeTools", "enabled_tools")
	if _, isList := tools.value.([]any); isList {
		allow = tools
	} else if tools.get("allow").set() {
		allow = tools.get("allow")
	}
	return allow, slices.Concat(tools.get("deny").items(), f.first("disabledTools", "excludeTools", "disabled_tools").items())
}

// serverTimeout reads a bare number as seconds up to an hour, as Cline means
// it, and as milliseconds beyond, as Gemini CLI does. A wrong guess only makes
// a timeout longer.
func serverTimeout(f field) time.Duration {
	timeout := f.first("timeout", "tool_timeout_sec")
	text, _ := timeout.value.(string)
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return timeout.duration()
	case n > 3600 && n < 1e9 && f.get("timeout").set():
		return time.Duration(n * float64(time.Millisecond))
	case n > 0 && n < 1e9:
		return time.Duration(n * float64(time.Second))
	}
	return 0
}
