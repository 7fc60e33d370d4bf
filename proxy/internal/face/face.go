// Package face is what an MCP client sees: the tools of each mode, over mcp-go.
package face

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mdcp/mdcp/proxy/internal/docs"
	"github.com/mdcp/mdcp/proxy/internal/engine"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
)

// A Mode is a set of tools that clients are offered.
type Mode string

// The modes.
const (
	Code    Mode = "code"
	Dynamic Mode = "dynamic"
	Direct  Mode = "direct"
)

// LocalOwner owns what is stored over stdio and from the command line.
const LocalOwner = "local"

// ownerOf returns who a request comes from.
func ownerOf(context.Context) string { return LocalOwner }

// A Face serves one mode. Every field must be set.
type Face struct {
	Mode    Mode
	Version string
	Engine  *engine.Engine
	Docs    *docs.Docs
}

func (f *Face) registry() *registry.Registry { return f.Engine.Gate.Registry }

// Instructions returns the server's instructions.
func (f *Face) Instructions() string {
	if f.Mode == Direct {
		return ""
	}
	return "Many servers' tools are mounted here. Find them with search_docs, then do the whole job in one execute."
}

// Tools returns the tool list for the mounts in the given state.
func (f *Face) Tools(snapshots []registry.Snapshot) []mcp.Tool {
	tools := []mcp.Tool{}
	gated := false
	for name, tool := range f.exposed(snapshots) {
		tools = append(tools, f.directTool(name, tool))
		gated = gated || f.Engine.Gate.Policy.Rule(tool.Effect) == gate.Approve
	}
	if f.Mode == Direct && !gated {
		return tools
	}
	var own []mcp.Tool
	for _, tool := range f.ownTools() {
		if tool.Name == executeName {
			tool.Description = f.Docs.Describe(snapshots)
		}
		own = append(own, tool.Tool)
	}
	return append(own, tools...)
}

// ownTools returns the mode's tools that belong to no mount.
func (f *Face) ownTools() []ownTool {
	switch f.Mode {
	case Direct:
		return []ownTool{f.resumeTool()}
	case Dynamic:
		return append(f.codeTools(), f.dynamicTools()...)
	default:
		return f.codeTools()
	}
}

// snapshot returns the mounts' state after waiting at most so long for those
// that no earlier run has listed.
func (f *Face) snapshot(ctx context.Context, wait time.Duration) []registry.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return f.registry().Known(ctx, 0)
}

// newServer builds the MCP server. Its tool list is computed for each request,
// since mounts come up and change long after the handshake.
// It calls listed after each list.
func (f *Face) newServer(listed func()) *server.MCPServer {
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		if f.Mode == Direct {
			result.Tools = f.Tools(f.snapshot(ctx, directListWait))
		} else {
			result.Tools = f.Tools(f.registry().Peek(ctx))
		}
		listed()
	})
	s := server.NewMCPServer("mdcp", f.Version,
		server.WithInstructions(f.Instructions()),
		// In code mode a new description is not worth a client's prompt cache.
		server.WithToolCapabilities(f.Mode != Code),
		server.WithRecovery(),
		server.WithHooks(hooks))
	if f.Mode != Code {
		f.routeDirect(s, hooks)
	}
	for _, own := range f.ownTools() {
		s.AddTool(own.Tool, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return f.answer(ctx, own.Name, request, own.handle), nil
		})
	}
	return s
}

// A handler answers one MCP tool call, given its raw arguments.
type handler func(ctx context.Context, args json.RawMessage) reply.Rendered

// answer runs a handler, logs the call and turns its reply into content blocks.
// It sets no structuredContent: some clients drop the content beside it.
func (f *Face) answer(ctx context.Context, name string, request mcp.CallToolRequest, handle handler) *mcp.CallToolResult {
	started, args := time.Now(), request.Params.RawArguments
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	turn := &exchange{MultiRoundTripParams: request.Params.MultiRoundTripParams}
	r := handle(context.WithValue(ctx, exchangeKey{}, turn), args)
	f.Engine.Gate.Log(ctx, gate.Record{
		Tool: name, Status: string(r.Status), Started: started, ArgsBytes: len(args), ResultBytes: len(r.Text), Boundary: true,
	})
	if turn.ask != nil {
		return turn.ask
	}
	result := &mcp.CallToolResult{IsError: r.Status == reply.Error, Content: []mcp.Content{mcp.NewTextContent(cmp.Or(r.Text, "(empty)"))}}
	for _, media := range r.Media {
		if media.Type == "audio" {
			result.Content = append(result.Content, mcp.NewAudioContent(media.Data, media.MIMEType))
		} else {
			result.Content = append(result.Content, mcp.NewImageContent(media.Data, media.MIMEType))
		}
	}
	return result
}

func (f *Face) warmUp() {
	if f.Mode != Direct {
		f.Engine.Pool.Warm()
	}
	f.registry().Start()
}

// ServeStdio serves one client until in ends or ctx does.
func (f *Face) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	// Launching children and a worker takes the processor from the handshake, so
	// it waits for the first tool list to be sent, but not for long.
	warmUp := time.AfterFunc(100*time.Millisecond, f.warmUp)
	defer warmUp.Stop()
	s := f.newServer(func() {
		if warmUp.Stop() {
			warmUp.Reset(2 * time.Millisecond)
		}
	})
	if f.Mode != Code {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go f.announceChanges(ctx, s)
	}
	stdio := server.NewStdioServer(s)
	// The defaults run five calls at a time, and stop reading cancellations once
	// a hundred are queued. These are the largest values that mcp-go takes.
	server.WithWorkerPoolSize(100)(stdio)
	server.WithQueueSize(10000)(stdio)
	stdio.SetErrorLogger(slog.NewLogLogger(f.Engine.Gate.Logger.Handler(), slog.LevelError))
	if err := stdio.Listen(ctx, in, out); ctx.Err() == nil {
		return err
	}
	return nil
}
