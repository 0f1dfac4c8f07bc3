package shim

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"rouse/model"
)

func TestExcerptsAreBoundedText(t *testing.T) {
	f := newFixture(t)
	long := "start\xff" + strings.Repeat("日本語", 20_000) + "end"
	f.write("long", long)
	exit := f.run(f.script("cat long; cat long >&2"), Exited)
	if !utf8.ValidString(exit.Stdout+exit.Stderr+exit.Tail) || len(f.output()) != 2*len(long) {
		t.Errorf("an excerpt is not UTF-8, or the file's %d bytes are not all", len(f.output()))
	}
	if n := len(exit.Stdout); !strings.HasPrefix(exit.Stdout, "start\uFFFD日") || n <= model.MaxSummaryBytes || n > stdoutBytes {
		t.Errorf("Stdout has %d bytes and begins %.10q", n, exit.Stdout)
	}
	for excerpt, limit := range map[string]int{exit.Stderr: stderrBytes, exit.Tail: model.MaxEvidenceBytes} {
		if n := len(excerpt); !strings.HasSuffix(excerpt, "end") || n > limit || n < limit-utf8.UTFMax {
			t.Errorf("an excerpt has %d bytes of %d", n, limit)
		}
	}
}

func TestOutputPastTheCapKeepsItsEnd(t *testing.T) {
	f := newFixture(t)
	exit := f.run(f.script(fmt.Sprintf("head -c %d /dev/zero; echo last words", MaxOutputBytes+4<<20)), Exited)
	file, err := os.Open(f.runs.OutputPath(id))
	f.must(err)
	defer file.Close()
	buffer := make([]byte, 2*endingBytes)
	n, _ := file.ReadAt(buffer, MaxOutputBytes)
	extra := string(buffer[:n])
	if n > endingBytes+100 || strings.Count(extra, "over 64 MiB") != 1 ||
		!strings.HasSuffix(extra, "last words\n") || !strings.HasSuffix(exit.Tail, "last words\n") {
		t.Errorf("%d bytes follow the cap, beginning %.80q", n, extra)
	}
}
