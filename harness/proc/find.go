package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"rouse/harness"
)

// Find resolves a command's name as a shell in dir, with env, would.
// Relative entries of PATH are passed over: they would name an agent's files.
func Find(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = cmp.Or(dir, ".") + "/" + name
		}
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
		}
		return filepath.Abs(name)
	}
	for _, folder := range filepath.SplitList(harness.Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH: install it, or set the agent's command in rouse.yaml", name)
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+[-+.\w]*`)

// Version asks an agent's program for its version, and notes if that is not the
// tested one.
func Version(ctx context.Context, argv []string, dir string, env []string, tested string) (string, error) {
	spec := Spec{Argv: append(argv, "--version"), Dir: dir, Env: env}
	process, err := spec.Start(ctx)
	if err != nil {
		return "", err
	}
	output := NewTail()
	_, _ = io.Copy(output, process.Stdout)
	if err := process.Wait(); err != nil {
		return "", fmt.Errorf("`%s` failed: %w", strings.Join(spec.Argv, " "), cmp.Or(ctx.Err(), err))
	}
	version := versionNumber.FindString(Summary(output))
	if version == "" {
		return "", fmt.Errorf("`%s` printed no version: check the agent's command", strings.Join(spec.Argv, " "))
	}
	return NoteUntested(version, tested), nil
}

// NoteUntested adds a note to a version other than the tested one, if any was.
func NoteUntested(version, tested string) string {
	switch tested {
	case version:
		return version
	case "":
		return version + " (not tested with rouse)"
	}
	return fmt.Sprintf("%s (not tested; rouse was tested with %s)", version, tested)
}
