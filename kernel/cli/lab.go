package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func (a *app) labCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lab [DIR] [JUPYTERLAB FLAGS]",
		Short: "Set up what is missing, and open JupyterLab",
		Long: "Register the kernel, copy the notebooks and datasets to DIR (~/gpusim), and open JupyterLab there.\n" +
			"Files that you have edited are never overwritten. Without a JupyterLab on PATH, a private copy is installed.",
		Example:            "  gpusim lab\n  gpusim lab ~/study --no-browser --port=9000",
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
				return cmd.Help()
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.lab(ctx, args)
		},
	}
}

const firstNotebook = "notebooks/01-calibrate.ipynb"

func (a *app) lab(ctx context.Context, args []string) error {
	var dir string
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		dir, args = args[0], args[1:]
	} else if home, err := os.UserHomeDir(); err != nil {
		return fmt.Errorf("name a folder to work in: %w", err)
	} else {
		dir = filepath.Join(home, "gpusim")
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--" })
	dir, err := workFolder(dir)
	if err != nil {
		return err
	}
	if err := a.install(ctx); err != nil {
		return err
	}
	if err := a.copyExamples(dir); err != nil {
		return err
	}
	jupyter, err := a.jupyterLab(ctx)
	if err != nil {
		return err
	}
	a.say("opening JupyterLab in %s; Ctrl-C stops it", dir)
	cmd := exec.CommandContext(ctx, jupyter, labArguments(dir, args)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, a.stdout, a.stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab: %w", err)
	}
	return nil
}

// labArguments puts our settings before the user's flags, apart from those that
// the user sets too: Jupyter refuses a setting that is given twice.
func labArguments(dir string, flags []string) []string {
	type setting struct {
		names []string
		value string
	}
	settings := []setting{
		{[]string{"--ServerApp.ip", "--ip"}, "127.0.0.1"},
		{[]string{"--ServerApp.root_dir", "--notebook-dir"}, dir},
		{[]string{"--LabApp.default_url"}, "/lab/tree/" + firstNotebook},
	}
	if os.Geteuid() == 0 { // in a container, say
		settings = append(settings, setting{[]string{"--ServerApp.allow_root", "--allow-root"}, "True"})
	}
	var args []string
	for _, s := range settings {
		if !slices.ContainsFunc(flags, func(flag string) bool {
			name, _, _ := strings.Cut(flag, "=")
			return slices.Contains(s.names, name)
		}) {
			args = append(args, s.names[0]+"="+s.value)
		}
	}
	return append(args, flags...)
}
