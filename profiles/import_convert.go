package profiles

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/mounts/mcpclient"
)

var errSelf = errors.New("it is mdcp itself")

// convert rewrites a client's entry as one of mdcp's own that means the same in
// another folder. References stay references, so no variable's value is stored.
func (s source) convert(name string, f field) (table, error) {
	if f.keys(); f.r.err != nil {
		return nil, f.r.err
	}
	if filepath.Base(s.file) == "settings.json" && strings.HasPrefix(f.key, "mcpServers.") {
		braceVariables(f.get("env"))
		braceVariables(f.get("headers"))
	}
	mount, address := table{}, f.first("httpUrl", "url", "serverUrl")
	switch kind := transportOf(f); {
	case kind == "ws" || kind == "websocket":
		return nil, errors.New("mdcp does not speak WebSocket")
	case f.get("command").set() && (kind == "stdio" || !address.set()):
		if launchesMDCP(mcpclient.Config{Command: f.get("command").word(), Args: f.get("args").texts()}) {
			return nil, errSelf
		}
		s.convertCommand(mount, f)
	case namesMDCP(name):
		return nil, errSelf
	default:
		s.convertURL(mount, f, address)
	}
	for _, key := range []string{"effects", "cache", "handshake", "trailing_json", "flatten", "adapter"} {
		put(mount, key, s.carry(f.get(key).value))
	}
	put(mount, "summary", f.get("summary").prose())
	put(mount, "guide", f.get("guide").prose())
	allow, deny := serverFilters(f)
	tools := table{}
	if allow.set() {
		tools["allow"] = s.carryAll(allow.items())
	}
	put(tools, "deny", s.carryAll(deny))
	put(mount, "tools", tools)
	if timeout := serverTimeout(f); timeout > 0 {
		mount["timeout"] = timeout.String()
	}
	if switchedOff(f) {
		mount["disabled"] = "true"
	}
	return mount, f.r.err
}

func (s source) convertCommand(mount table, f field) {
	command, _ := s.carry(f.get("command").value).(string)
	if program, _, _ := strings.Cut(command, " "); strings.ContainsAny(program, `/\`) {
		command = s.anchor(command)
	}
	mount["command"] = command
	args := s.carryAll(f.get("args").items())
	put(mount, "args", args)
	if slices.ContainsFunc(args, s.inWorkspace) {
		mount["cwd"] = escapeReferences(s.workspace)
	}
	for key, path := range map[string]field{"cwd": f.get("cwd"), "env_file": f.first("env_file", "envFile")} {
		if text, _ := s.carry(path.value).(string); text != "" {
			mount[key] = s.anchor(text)
		}
	}
	put(mount, "env", s.carry(f.get("env").value))
	put(mount, "pass_env", s.carryAll(append(f.get("pass_env").items(), passedVariables(f)...)))
}

func (s source) convertURL(mount table, f, address field) {
	put(mount, "url", s.carry(address.value))
	headers, _ := s.carry(serverHeaders(f).value).(table)
	for name, variable := range f.get("env_http_headers").textMap() {
		headers[name] = "${" + variable + ":-}"
	}
	put(mount, "headers", headers)
	put(mount, "transport", serverTransport(f))
	oauth, given := table{}, f.get("oauth")
	for key, other := range map[string]string{"client_id": "clientId", "client_secret": "clientSecret", "scopes": "scopes", "callback_port": "callbackPort"} {
		put(oauth, key, s.carry(given.first(key, other).value))
	}
	put(mount, "oauth", oauth)
}

// put sets a key, unless the value is empty.
func put(t table, key string, value any) {
	inner, isMap := value.(table)
	list, isList := value.([]any)
	if isMap && len(inner) == 0 || isList && len(list) == 0 || absent(value) || !isMap && !isList && value == "" {
		return
	}
	t[key] = value
}

// anchor makes a relative path start where it did for the client.
func (s source) anchor(path string) string {
	if filepath.IsAbs(path) || strings.ContainsAny(path[:1], `~/\`) || strings.HasPrefix(path, "${") {
		return path
	}
	return escapeReferences(workspaceOf(s.file)) + string(filepath.Separator) + strings.TrimPrefix(path, "./")
}

// inWorkspace reports whether an argument is a relative path into the project.
func (s source) inWorkspace(arg any) bool {
	path, _ := arg.(string)
	if s.workspace == "" || path == "" || filepath.IsAbs(path) {
		return false
	}
	_, err := os.Stat(filepath.Join(s.workspace, path))
	return err == nil
}

func (s source) carryAll(items []field) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = s.carry(item.value)
	}
	return list
}

// carry copies a value, with its text as [source.strict] gives it.
func (s source) carry(value any) any {
	switch v := value.(type) {
	case string:
		return s.strict(v, 0)
	case []any:
		return s.carryAll(field{value: v}.items())
	case table:
		t := table{}
		for key, item := range v {
			if item == null("") {
				t[key] = ""
			} else if !absent(item) {
				t[key] = s.carry(item)
			}
		}
		return t
	}
	return value
}

// strict rewrites a client's text for mdcp's own file: a ${…} that is no
// reference is escaped, and the workspace no longer depends on the file's place.
func (s source) strict(text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		end := closingBrace(after)
		switch {
		case !found:
			return out.String()
		case strings.HasSuffix(before, "$"):
			out.WriteString("${")
			text = after
		case end < 0 || depth > maxNestedDefaults:
			return out.String() + escapeReferences("${"+after)
		default:
			out.WriteString(s.strictReference(after[:end], depth))
			text = after[end+1:]
		}
	}
}

func (s source) strictReference(body string, depth int) string {
	switch body {
	case "workspaceFolder", "workspaceRoot":
		if s.workspace == "" { // whichever project is open, which only the client knows
			return "${WORKSPACE_FOLDER}"
		}
		return escapeReferences(s.workspace)
	case "workspaceFolderBasename":
		if s.workspace == "" {
			return "${WORKSPACE_FOLDER_BASENAME}"
		}
		return escapeReferences(filepath.Base(s.workspace))
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(body, "env:"), ":-")
	switch {
	case isVariableName(name) && hasFallback:
		return "${" + name + ":-" + s.strict(fallback, depth+1) + "}"
	case isVariableName(name):
		return "${" + name + "}"
	}
	if _, err := new(expander).reference(body, depth); err != nil {
		return escapeReferences("${" + body + "}")
	}
	return "${" + body + "}"
}

func escapeReferences(text string) string { return strings.ReplaceAll(text, "${", "$${") }
