package cli

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

func TestMarkdownKeepsAnAgentsWordsAsText(t *testing.T) {
	for text, want := range map[string]string{
		"![x](y) | <img>\n`z":             "!\\[x\\](y) \\| \\<img\\> \\`z",
		"a_b: `rouse retry a_b`.":         "a\\_b: `rouse retry a_b`.",
		"cc @octocat, and `@Override`":    "cc `@octocat,` and `@Override`",
		"`a`@org/team":                    "`a@org/team`",
		"`@a`b`c`":                        "`@abc`",
		"&#64;octocat":                    "`&#64;octocat`",
		"Fixes #12, GH-3 and https://x.y": "Fixes `#12,` `GH-3` and `https://x.y`",
		"`a | b` `@c | d`":                "\\`a \\| b\\` `@c \\| d`",
		"# Title":                         "\\# Title",
		"/close":                          "\\/close",
		"===":                             "\\===",
		"1. one":                          "1\\. one",
		"<!-- hide":                       "\\<!-- hide",
	} {
		equal(t, markdown(text), want)
	}
	equal(t, strings.Join(markdownLines("## Done\n\n\n* **one** @a\n```go\n    code\n```\n---"), "\n"), "Done\n\n- one `@a`\ncode\n\\---")
	equal(t, fenced("echo ```"), "````\necho ```\n````")
}

func TestAPullRequestHasNoPathsOfTheMachine(t *testing.T) {
	local := withoutPaths("/data/state/rouse", "/src/my shop")
	for text, want := range map[string]string{
		"see `/data/state/rouse/shop-g-abc/tree-1/api/a.go:3`":  "see `api/a.go:3`",
		"[a](file:///src/my shop/a.go) in /src/my shop, indeed": "[a](file://a.go) in ., indeed",
		"in /data/state/rouse/checks-12/2":                      "in .",
		"wrote /home/ann/notes/x.txt and /tmp/go-build1/b.test": "wrote …/x.txt and …/b.test",
		"GET /api/users reads pkg/tmp/a and /src/my shopping":   "GET /api/users reads pkg/tmp/a and /src/my shopping",
	} {
		equal(t, local(text), want)
	}
}

func TestAPullRequestOfAnySizeFitsGitHub(t *testing.T) {
	for _, perCommit := range []int{1, 2, 100} {
		var r report
		outline, long := model.Outline{Check: "make", Dir: "/state/g"}, strings.Repeat("a_b @c word ", 500)
		for i := range 100 {
			id := fmt.Sprint("item-", i)
			r.Work = append(r.Work, model.Detail{WorkView: model.WorkView{WorkID: id, Agent: "a", Summary: long, Title: long}, Instruction: long, Notes: []model.Reason{model.Said(id + long)}})
			if i%perCommit == 0 {
				outline.Commits = append(outline.Commits, model.CommitView{Message: long})
			}
			last := &outline.Commits[len(outline.Commits)-1]
			last.WorkIDs = append(last.WorkIDs, id)
		}
		if n := model.Chars(new(printer).capture(newPullRequest(r, outline, "/repo").print)); n > 65_536 || n < 10_000 {
			t.Errorf("with %d items a commit it has %d characters", perCommit, n)
		}
	}
}
