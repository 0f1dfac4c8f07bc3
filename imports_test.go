package main

import (
	"os/exec"
	"strings"
	"testing"
)

// owners are the only packages that may import a library.
var owners = map[string]string{
	"go.etcd.io/bbolt":         "boltstore",
	"github.com/fsnotify":      "harness",
	"github.com/nats-io":       "internal/fleet",
	"charm.land":               "tui",
	"github.com/charmbracelet": "tui",
}

func TestImportsPointDownToTheModel(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(path string) string { return strings.Split(path+"/", "/")[1] }
	for line := range strings.Lines(string(listing)) {
		imports := strings.Fields(line)
		from := top(imports[0])
		for _, imported := range imports[1:] {
			joins := from == "internal" || from == ""
			if strings.HasPrefix(imported, "rouse/") && !joins && top(imported) != from && top(imported) != "model" && !strings.HasPrefix(imported, "rouse/internal/sys") {
				t.Errorf("%s imports %s, and only internal may join packages", imports[0], imported)
			}
			for library, owner := range owners {
				if strings.HasPrefix(imported, library) && !strings.HasPrefix(imports[0]+"/", "rouse/"+owner+"/") && !strings.HasPrefix(imports[0], "rouse/internal/testkit/") {
					t.Errorf("%s imports %s, which belongs to %s", imports[0], imported, owner)
				}
			}
			if root, _, _ := strings.Cut(imported, "/"); from == "model" && (root == "os" || root == "io" || root == "net" || root == "syscall") {
				t.Errorf("model imports %s, and must do no I/O", imported)
			}
		}
	}
}
