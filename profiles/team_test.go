package profiles

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/mounts/mcpclient"
)

func TestTeamSettings(t *testing.T) {
	c := loadText(t, "c.yaml", `
read_only: true
expose: [a.get]
mounts:
  a: {command: a, pass_env: ["MDCP_*", MDCP_STORE, "ANN*"]}
  b: {url: "http://localhost/", oauth: {client_id: id, client_secret: client-secret, scopes: [read], callback_port: 8123}}
  off: {command: c, disabled: true}
http:
  allowed_hosts: [mdcp.example]
  tokens:
    ann: {token: "${ANN}", profile: "b,off"}
    bob: {token: "${BOB}"}
    cat: {token: "0000000000000007", profile: off}
`, "ANN=0123456789abcdef", "MDCP_STORE=postgres://u:pass%2Fword1@localhost/db")
	equal(t, c.HTTP, HTTP{AllowedHosts: []string{"mdcp.example"}, Clients: []Client{
		{"ann", "0123456789abcdef", []string{"b"}}, {"bob", "", nil}, {"cat", "0000000000000007", nil},
	}})
	equal(t, []bool{c.ReadOnly, c.HTTP.Clients[1].Mounts == nil, c.HTTP.Clients[2].Mounts != nil}, []bool{true, true, true})
	equal(t, append(c.Expose, c.Store), []string{"a.get", "postgres://u:pass%2Fword1@localhost/db"})
	equal(t, c.Secrets, []string{"0000000000000007", "0123456789abcdef", "client-secret", "pass%2Fword1", "pass/word1"})
	contains(t, strings.Join(c.Warnings, ""), "set BOB")
	equal(t, launchOf(t, c.Mounts[0]).PassEnv, nil)
	b := launchOf(t, c.Mounts[1])
	equal(t, b.Name, "b")
	equal(t, b.OAuth, mcpclient.OAuth{ClientID: "id", ClientSecret: "client-secret", Scopes: []string{"read"}, CallbackPort: 8123})
	equal(t, mustLoad(t, Options{ReadOnly: true, Environ: []string{"MDCP_READ_ONLY=false"}}).ReadOnly, true)
}

func TestBadTeamSettings(t *testing.T) {
	const token = "{token: 0123456789abcdef}"
	for text, want := range map[string]string{
		"store: mysql://u:0123456789@h/db":                            "postgres://",
		"expose: [read_file]":                                         "with their mounts",
		"http: {tokens: {a: {token: 0123456789}}}":                    "at least 16",
		"http: {tokens: {a: {}}}":                                     "at least 16",
		"http: {tokens: {local: " + token + "}}":                      "choose another",
		"http: {tokens: {a: " + token + ", b: " + token + "}}":        "give each its own",
		"http: {tokens: {a: {token: 0123456789abcdef, profile: ''}}}": "is empty",
		"http: {tokens: {a: {token: 0123456789abcdef, profile: x}}}":  "unknown profile",
		"mounts: {a: {command: a, oauth: {client_id: b}}}":            "does not go with command",
	} {
		_, err := load(Options{Path: write(t, t.TempDir(), "c.yaml", text)}, table{}, record)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "0123456789") {
			t.Errorf("%s: got %v, want %q and no secret", text, err, want)
		}
	}
}

func TestRevisionAndWatch(t *testing.T) {
	dir := t.TempDir()
	revision := func(keys, secret string) string {
		env, file := write(t, dir, "env", "API_KEY="+secret), write(t, dir, "c.yaml", "mounts: {a: {command: a, env_file: env, "+keys+"}}")
		c := mustLoad(t, Options{Path: file})
		equal(t, c.Watch, []string{file, env})
		return c.Mounts[0].Revision
	}
	first := revision("", "one")
	equal(t, revision("timeout: 1s, tools: {deny: [x]}, cache: true, effects: {x: view}", "one"), first)
	if first == revision("", "two") || first == revision("flatten: true", "one") {
		t.Error("a changed mount kept its revision")
	}
	equal(t, mustLoad(t, Options{Environ: []string{"XDG_CONFIG_HOME=" + dir}}).Watch[0], filepath.Join(dir, "mdcp", "config.yaml"))
}
