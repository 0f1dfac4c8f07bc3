package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const referenceIntro = `# Commands

<!-- Generated from the commands' help: go test ./internal/cli -run Reference -update -->

With no command, ~rouse~ opens the console. ~-C DIR~ works everywhere, and other paths are then relative to it.

| Exit code | Meaning |
|---|---|
| 0 | Done. For ~do~, ~run~ and ~wait~: the graph finished with a good result. |
| 1 | Refused or failed. For ~do~, ~run~ and ~wait~: the graph was stopped, or can't go on without you. |
| 2 | Bad input or usage. |
| 130 | Ctrl-C, which in ~do~, ~run~ and ~wait~ pauses the graph and saves its runs. |

One process in a repository runs its graphs, and is called the host. The console, ~run~ and ~serve~ become the host, or attach to the one there
is. When the host's terminal closes with work still live, a background host takes over. Commands that change
something start a background host if they need one; it leaves once it has had nothing to do for %v, and logs to
~rouse/host.log~ in the git directory. Commands that only read start nothing, even with ~--follow~.

Colour is used only on a terminal, and never if ~NO_COLOR~ is set. Piped, ~logs~ and ~diff~ are byte-exact.
`

// documented lists the commands under parent, depth first, less cobra's own.
func documented(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if commands = append(commands, command); command.Name() != "completion" {
			commands = append(commands, documented(command)...)
		}
	}
	return commands
}

func reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, strings.ReplaceAll(referenceIntro, "~", "`"), linger)
	group := ""
	for _, command := range documented(new(app).root()) {
		if command.GroupID != "" && command.GroupID != group {
			group = command.GroupID
			fmt.Fprintf(&page, "\n## %s\n", group)
		}
		fmt.Fprintf(&page, "\n### `%s %s`\n\n%s\n", command.Parent().CommandPath(), command.Use, cmp.Or(command.Long, command.Short+"."))
		if flags := command.LocalFlags().FlagUsages(); flags != "" {
			fmt.Fprintf(&page, "\n```text\n%s```\n", flags)
		}
		fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
	}
	return page.String()
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	if *update {
		must(t, os.WriteFile(path, []byte(reference()), 0o644))
	}
	page, err := os.ReadFile(path)
	must(t, err)
	if string(page) != reference() {
		t.Error("docs/commands.md is stale; run: go test ./internal/cli -run Reference -update")
	}
}

func TestEveryCommandHasAnExampleThatUsesItsOwnFlags(t *testing.T) {
	for _, command := range documented(new(app).root()) {
		if !strings.Contains(command.Example, command.Name()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			own, _, _ := strings.Cut(line, " | ")
			own, _, _ = strings.Cut(own, " -- ")
			for word := range strings.FieldsSeq(own) {
				if name, ok := strings.CutPrefix(word, "--"); ok && !command.HasSubCommands() && command.Flag(name) == nil {
					t.Errorf("the example of %s uses the unknown flag %s", command.CommandPath(), word)
				}
			}
		}
	}
}
