package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/internal/rawjson"
)

func TestImport(t *testing.T) {
	home := t.TempDir()
	notes := stdioMount("notes")
	notes["env"] = object{"API_TOKEN": "hunter2"}
	clients := map[string]string{
		".claude.json":     string(rawjson.Marshal(object{"mcpServers": object{"notes": notes, "me": object{"command": "mdcp", "args": []string{"serve"}}}})),
		".cursor/mcp.json": string(rawjson.Marshal(object{"mcpServers": object{"same": notes, "bad": object{"url": "hunter2"}}})),
		".codex/config.toml": "[mcp_servers.notes]\nurl = 'http://u:hunter2@localhost/?k=hunter2'\nenabled = false\n" +
			"[mcp_servers.amm]\ncommand = 'npx'\nargs = ['-y', 'pkg', '--key', 'hunter2']\nenabled = false\n",
		".mcp.json": `{"mcpServers": {"project": {"command": "x"}}}`,
	}
	expect := func(succeeds bool, args string, wants ...string) {
		t.Helper()
		cmd := exec.Command("mdcp", strings.Fields(args)...)
		cmd.Dir, cmd.Env = home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CONFIG_HOME=" + home, promptExit}
		out, err := cmd.CombinedOutput()
		if (err == nil) != succeeds || strings.Contains(string(out), "hunter2") || strings.Contains(string(out), "project:") || strings.Contains(string(out), "folder's .cursor") {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		for _, want := range wants {
			if !strings.Contains(string(out), want) {
				t.Errorf("%s: no %q in\n%s", args, want, out)
			}
		}
	}
	expect(true, "import", "Found no servers")
	for name, text := range clients {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	config := filepath.Join(home, "mdcp", "config.yaml")
	expect(true, "import --dry-run", "Would add 3 servers", "me: skipped: it is mdcp itself", "bad: skipped", "same: found above as notes",
		"notes: new as notes_2, disabled", "amm: new as amm_server", "npx -y pkg …", "API_TOKEN=***", "[mcp_servers.mdcp]", `"mcpServers": {"mdcp"`)
	if _, err := os.Stat(filepath.Dir(config)); err == nil {
		t.Error("a dry run wrote something")
	}
	expect(true, "import", "Added 3 servers")
	expect(true, "import", "Nothing to add", "mdcp import .mcp.json")
	expect(false, "import mdcp/config.yaml", "the file that import writes")
	expect(true, "execute return(notes.notes_find({title:'found'}))", "found")
	expect(true, "execute return(typeof(amm)+typeof(defillama)+typeof(notes_2))", "functionfunctionundefined")
	expect(false, "import --config .cursor/mcp.json", "never changes")
	expect(false, "import absent.json", "absent.json")
	if info, err := os.Stat(config); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the config is not private: %v, %v", info, err)
	}
	for name, text := range clients {
		if now, _ := os.ReadFile(filepath.Join(home, name)); string(now) != text {
			t.Errorf("%s was changed", name)
		}
	}
}
