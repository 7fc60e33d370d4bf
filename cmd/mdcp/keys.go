package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mdcp/mdcp/native/hedera"
)

func (a *app) keysCommand() *cobra.Command {
	var mount string
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "List and export the keys of the Hedera accounts that programs created",
		Example: `  mdcp keys list
  mdcp keys export 0.0.5005`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&mount, "mount", "hts", "the `name` under which hts is mounted")
	cmd.AddCommand(a.listKeysCommand(&mount), a.exportKeyCommand(&mount))
	return cmd
}

func (a *app) listKeysCommand(mount *string) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show the accounts and their public keys",
		Example: "  mdcp keys list",
		Args:    cobra.NoArgs,
		RunE: a.withProxy(func(ctx context.Context, cmd *cobra.Command, _ []string) error {
			keys, err := hedera.StoredKeys(ctx, a.proxy.Storage(*mount))
			if err != nil {
				return failed(err)
			}
			if len(keys) == 0 {
				return emit(cmd, "No keys are stored.")
			}
			rows := []string{"ACCOUNT\tNETWORK\tPUBLIC KEY\tTRANSACTION"}
			for _, k := range keys {
				rows = append(rows, strings.Join([]string{cmp.Or(k.AccountID, "unconfirmed"), k.Network, k.PublicKey, k.TransactionID}, "\t"))
			}
			var page strings.Builder
			table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
			_, err = fmt.Fprintln(table, strings.Join(rows, "\n"))
			if err = errors.Join(err, table.Flush()); err != nil {
				return failed(err)
			}
			return emit(cmd, page.String())
		}),
	}
}

func (a *app) exportKeyCommand(mount *string) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "export ACCOUNT",
		Short: "Print an account's private key",
		Long: `Print an account's private key, as DER in hex. Name the account by its id or by its public key.
It needs the HEDERA_KEYSTORE_PASSWORD, or else the operator key, that was in force when the key was made.`,
		Example: `  mdcp keys export 0.0.5005
  (umask 077; mdcp keys export 0.0.5005 --yes > account.key)`,
		Args:              oneArgument,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withProxy(func(ctx context.Context, cmd *cobra.Command, args []string) error {
			module, err := hedera.New(a.config.Hedera)
			if err != nil {
				return badUsage(fmt.Errorf("fix the hedera settings (%w)", err))
			}
			key, err := module.ExportKey(ctx, a.proxy.Storage(*mount), args[0])
			if err != nil {
				return failed(err)
			}
			if !yes && !confirm(ctx, cmd, "Whoever sees this key controls the account. Print it?") {
				return failed(errors.New("not exported. Answer y, or pass --yes"))
			}
			return emit(cmd, key)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
