package mcpclient

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// sdkServer is mcp-go's own server, which checks what the fake does not:
// each request's metadata and headers. Its tool adds another when called.
func sdkServer() *server.MCPServer {
	s := server.NewMCPServer("sdk", "1", server.WithToolCapabilities(true), server.WithInstructions("Be brief."))
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	var echo server.ToolHandlerFunc
	echo = func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.AddTool(mcp.NewTool("fresh"), echo)
		return mcp.NewToolResultText(string(r.Params.RawArguments)), nil
	}
	s.AddTool(mcp.NewToolWithRawSchema("echo", "", schema), echo)
	return s
}

func TestAgainstTheSDKServer(t *testing.T) {
	overHTTP := func() string { return serve(t, server.NewStreamableHTTPServer(sdkServer(), server.WithStateful(true))) }
	sse := httptest.NewUnstartedServer(nil)
	sse.Config.Handler = server.NewSSEServer(sdkServer(), server.WithBaseURL("http://"+sse.Listener.Addr().String()))
	sse.Start()
	t.Cleanup(sse.Close)
	for want, config := range map[string]Config{
		"2026-07-28 over stdio":           childConfig("MODE", "mcp-go"),
		"2026-07-28 over Streamable HTTP": {URL: overHTTP()},
		"2025-11-25 over Streamable HTTP": {URL: overHTTP(), Handshake: "legacy"},
		"2025-11-25 over SSE":             {URL: sse.URL + "/sse"},
	} {
		t.Run(want, func(t *testing.T) {
			m := mount(t, config)
			const args = `{"region":"é u","id":9007199254740993}`
			equal(t, call(t, m, "echo", args), args)
			contains(t, diagnosis(m), want, "server: sdk 1")
			equal(t, catalog(t, m).Guide, "Be brief.")
			eventually(t, "a new tool", func() bool { return strings.Contains(names(catalog(t, m)), "fresh") })
		})
	}
}
