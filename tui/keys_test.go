package tui

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table of keys in docs/console.md")

func TestTheManualListsTheKeys(t *testing.T) {
	const manual, begin, end = "../docs/console.md", "<!-- keys -->\n", "<!-- end of keys -->"
	page, err := os.ReadFile(manual)
	must(t, err)
	before, rest, _ := strings.Cut(string(page), begin)
	table, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Fatalf("%s lacks the markers %q and %q", manual, begin, end)
	case *update:
		must(t, os.WriteFile(manual, []byte(before+begin+keyReference()+end+after), 0o644))
	case table != keyReference():
		t.Errorf("%s is stale; run go test ./tui -run Manual -update", manual)
	}
}

func TestHelpListsEveryKey(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.resize(120, 60)
		d.press("?")
		for _, b := range bindings() {
			d.see(b.spelling() + " " + b.help)
		}
	})
}

func TestNoKeyHidesAnother(t *testing.T) {
	drive(t, night, func(d *driver) {
		for range paneCount {
			taken := map[string]string{}
			for _, b := range d.bindings {
				for _, key := range b.keys {
					if !b.appliesTo(d.console) {
						continue
					}
					if taken[key] != "" {
						d.Errorf("%s is both %q and %q", key, taken[key], b.help)
					}
					taken[key] = b.help
				}
			}
			d.press("tab")
		}
	})
}

// keyReference is the table of keys, in Markdown.
func keyReference() string {
	var table strings.Builder
	table.WriteString("| | Key | Does |\n|---|---|---|\n")
	last := ""
	for _, b := range bindings() {
		heading := ""
		if b.group != last {
			heading, last = "**"+b.group+"** ", b.group
		}
		fmt.Fprintf(&table, "| %s| `%s` | %s |\n", heading, strings.Join(keys(b.spelling()), "` `"), b.help)
	}
	return table.String()
}
