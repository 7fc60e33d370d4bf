package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Speak MCP on standard input and output",
		Long: `Speak MCP on standard input and output. This is the command to give an MCP client.
Standard error gets one JSON line for each call.`,
		Example: `  mdcp serve
  mdcp serve --config ~/.cursor/mcp.json
  mdcp serve --tools=direct`,
		Args:   cobra.NoArgs,
		PreRun: func(*cobra.Command, []string) { a.logCalls = true },
		RunE: a.withProxy(func(ctx context.Context, cmd *cobra.Command, _ []string) error {
			if err := a.proxy.ServeStdio(ctx, cmd.InOrStdin(), cmd.OutOrStdout()); err != nil {
				return failed(err)
			}
			return nil
		}),
	}
	a.addToolsFlag(cmd)
	return cmd
}
