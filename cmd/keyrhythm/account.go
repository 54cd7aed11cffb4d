package main

import "github.com/spf13/cobra"

func accountCommands() []*cobra.Command { return nil }
