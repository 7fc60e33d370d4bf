package main

import "github.com/spf13/cobra"

// commands returns every command that works on a config.
func (a *app) commands() []*cobra.Command {
	return append([]*cobra.Command{
		a.serveCommand(),
		a.executeCommand(),
		a.searchCommand(),
		a.typesCommand(),
		a.surfaceCommand(),
		a.doctorCommand(),
		a.acceptCommand(),
		a.keysCommand(),
		a.importCommand(),
		a.loginCommand(),
	}, a.planCommands()...)
}
