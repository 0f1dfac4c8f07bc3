package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
)

// codeBlock matches a block of a page, after the name of the file to save it as, if there is one.
var codeBlock = regexp.MustCompile("(?s)(?:Save this as `([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

// varying matches what differs from one night to the next, and the mark of a line that is cut short.
var varying = regexp.MustCompile(`…|\b[0-9a-f]{10}\b|\b[\d.]+m?s\b|\s+`)

// walk does what a page says, and holds each line of output that it shows to what was printed.
func (r *rig) walk(page string) {
	text, err := os.ReadFile(page)
	r.must(err)
	var printed string
	for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
		file, kind, content := block[1], block[2], block[3]
		switch {
		case file != "":
			r.write(file, content)
		case kind == "sh" && strings.Contains(content, "# fails"):
			printed = r.sh("! " + content)
		case kind == "sh":
			printed = r.sh(content + `printf %s "$PWD" >~/folder`)
			r.Repo = r.scratch("folder")
		default:
			for line := range strings.Lines(content) {
				if !strings.Contains(varying.ReplaceAllString(printed, ""), varying.ReplaceAllString(line, "")) {
					r.Errorf("the page shows %q, which is not in:\n%s", line, printed)
				}
			}
		}
	}
}

func TestRealClaudeCodeGoesThroughTheTutorialAsItIsWritten(t *testing.T) {
	r := newRealRig(t)
	r.Repo = r.T
	edit := func(cue, file, content, answer string) {
		r.On(cue, lab.Own("Read", fmt.Sprintf(`{"file_path":%q}`, file)), lab.Write(file, content+"\n"), lab.Say(answer))
	}
	edit("fix the typo", "README", "Greets the world.", "Fixed it.\nCOMMIT_SUBJECT: Fix a typo in the README")
	edit("Rename the function", "lib/greet.sh", `welcome() { echo "Hello, $1"; }`, "Renamed it.\nCOMMIT_SUBJECT: Rename greet to welcome")
	edit("greet in api/", "api/main.sh", ". lib/greet.sh; welcome api", "Updated api/main.sh.")
	edit("greet in web/", "web/main.sh", ". lib/greet.sh; welcom web", "Updated web/main.sh.")
	edit("welcom: command not found", "web/main.sh", ". lib/greet.sh; welcome web", "Mended the spelling.")
	edit("cli/main.sh: line 1", "cli/main.sh", ". lib/greet.sh; welcome cli", "Updated the new caller.")

	r.walk("../../docs/tutorial.md")

	equal(t, "what landed", r.sh("git checkout -q welcome; make -s test"), "Hello, api\nHello, cli\nHello, web")
	equal(t, "branches", r.sh("git for-each-ref --format='%(refname:short)'"), "main\nwelcome")
}
