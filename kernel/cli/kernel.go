package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gpusim/kernel/eval"
	"gpusim/kernel/jupyter"
)

func (a *app) kernelCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kernel CONNECTION_FILE",
		Short:              "Serve one notebook; Jupyter starts this",
		Args:               cobra.MinimumNArgs(1), // some front ends add their own
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               func(cmd *cobra.Command, args []string) error { return a.serve(cmd.Context(), args[0]) },
	}
}

func (a *app) serve(ctx context.Context, connectionFile string) error {
	debug.SetGCPercent(25) // the kernel keeps every cell's types for hours, and allocates little
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // our log may outlast its reader
	connection, err := jupyter.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	session := eval.New(a.library, version(), ".")
	defer session.Close()
	server, err := jupyter.Listen(connection, session)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		// Jupyter sets this variable for kernels that must not outlive it.
		parent, bound := os.Getppid(), os.Getenv("JPY_PARENT_PID") != ""
		for tick := time.Tick(time.Second); ; {
			select {
			case <-interrupts:
				server.Interrupt()
			case <-tick:
				if bound && os.Getppid() != parent {
					cancel()
				}
			}
		}
	}()
	server.Serve(ctx)
	return nil
}
