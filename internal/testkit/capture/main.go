// Capture runs a command in a terminal emulator and writes its screen as an SVG.
//
//	go run ./internal/testkit/capture -size 120x32 -wait running -press tab -wait TRY -o claims.svg -- rouse demo
//
// The steps -wait, -press and -sleep may be repeated, and are taken in order.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"rouse/internal/testkit/screentest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "capture:", err)
		os.Exit(1)
	}
}

type step func(*screentest.Terminal) error

func run(args []string) error {
	flags := flag.NewFlagSet("capture", flag.ExitOnError)
	size := flags.String("size", "120x32", "the terminal's `columns x rows`")
	light := flags.Bool("light", false, "use a light terminal")
	out := flags.String("o", "screen.svg", "the `file` to write")
	steps := stepFlags(flags)
	_ = flags.Parse(args) // it exits on a mistake
	if flags.NArg() == 0 {
		return errors.New("name the command to run, after --")
	}
	colours := darkScheme
	if *light {
		colours = lightScheme
	}
	options := screentest.Options{Background: colours.background, Timeout: 2 * time.Minute}
	if _, err := fmt.Sscanf(*size, "%dx%d", &options.Width, &options.Height); err != nil || min(options.Width, options.Height) < 1 {
		return fmt.Errorf("-size %q is not like 120x32", *size)
	}

	cmd := exec.Command(flags.Arg(0), flags.Args()[1:]...)
	cmd.Env = append(os.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor")
	terminal, err := screentest.Start(cmd, options)
	if err != nil {
		return err
	}
	defer terminal.Close()
	for _, step := range *steps {
		if err := step(terminal); err != nil {
			return err
		}
	}
	// The awaited text may come before the rest of its frame.
	time.Sleep(200 * time.Millisecond)
	return os.WriteFile(*out, []byte(svg(terminal.Cells(), colours)), 0o644)
}

func stepFlags(flags *flag.FlagSet) *[]step {
	var steps []step
	flags.Func("wait", "wait until the screen shows this `text`", func(text string) error {
		steps = append(steps, func(t *screentest.Terminal) error { return t.WaitFor(text) })
		return nil
	})
	flags.Func("press", "press these `keys`, with spaces between", func(keys string) error {
		steps = append(steps, func(t *screentest.Terminal) error { return t.Press(strings.Fields(keys)...) })
		return nil
	})
	flags.Func("sleep", "let this `duration` pass", func(value string) error {
		d, err := time.ParseDuration(value)
		steps = append(steps, func(*screentest.Terminal) error { time.Sleep(d); return nil })
		return err
	})
	return &steps
}
