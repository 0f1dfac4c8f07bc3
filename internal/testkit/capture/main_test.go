package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestItCapturesTheScreenAfterItsSteps(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), "screen.svg")
	const script = `echo ready; read answer; printf '\033[38;2;1;2;3m<%s&>\033[m\n' "$answer"; read forever`
	err := run([]string{"-size", "20x5", "-wait", "ready", "-press", "hi enter", "-wait", "<hi", "-o", file, "--", "sh", "-c", script})
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	type word struct {
		Fill string `xml:"fill,attr"`
		Text string `xml:",chardata"`
	}
	var picture struct {
		Words []word `xml:"g>text"`
	}
	if err := xml.Unmarshal(written, &picture); err != nil {
		t.Fatal(err)
	}
	ink := hex(darkScheme.foreground)
	if want := []word{{ink, "ready"}, {ink, "hi"}, {"#010203", "<hi&>"}}; !slices.Equal(picture.Words, want) {
		t.Errorf("the picture has %v, want %v", picture.Words, want)
	}
}
