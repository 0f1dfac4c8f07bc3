package failure

import "strings"

const (
	maxHeldTests = 256
	maxHeldLines = 20
)

// goTests holds what the running tests of go test -v have logged. Their
// verdicts come later, after the lines of other tests.
type goTests struct {
	current string
	logs    map[string][]numbered
}

// hold takes a line that the current test logged, if there is such a test.
func (g *goTests) hold(line numbered) bool {
	held, isKnown := g.logs[g.current]
	if isKnown && len(held) < maxHeldLines {
		g.logs[g.current] = append(held, line.shortened())
	}
	return isKnown
}

// follow notes which test is running, and returns the log of one that has just failed.
func (g *goTests) follow(text string) []numbered {
	mark, rest, _ := strings.Cut(text, " ")
	if mark != "===" && mark != "---" {
		return nil
	}
	verb, rest, _ := strings.Cut(rest, " ")
	name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	held := g.logs[name]
	switch verb {
	case "RUN", "CONT", "NAME":
		if g.logs == nil || len(g.logs) >= maxHeldTests {
			g.logs = map[string][]numbered{}
		}
		g.current, g.logs[name] = name, held
	case "PASS:", "SKIP:", "FAIL:":
		delete(g.logs, name)
		if verb == "FAIL:" {
			return held
		}
	}
	return nil
}
