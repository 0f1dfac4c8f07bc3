package failure

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxNames = 500
	// maxPathBytes keeps the search for a path's tracked end linear.
	maxPathBytes = 512
	maxOpenNames = 10_000
)

type set map[string]bool

func (s *set) add(name string) {
	if *s == nil {
		*s = set{}
	}
	if !(*s)[name] {
		// A name that is part of a line would keep all of it in memory.
		(*s)[strings.Clone(name)] = true
	}
}

// names gathers the tracked paths that some lines name.
type names struct {
	files, folders set
	// open are relative names of files, whose folder a later line may give.
	open set
	// heading is the folder of the Go package whose messages are being printed.
	heading string
	// closing is the folder of the first Go package to be reported as failed.
	closing string
}

func (n *names) read(t *tree, text string, kind kind) {
	if kind == goPackage || strings.HasPrefix(text, "FAIL\t") {
		n.readPackage(t, text, kind)
		return
	}
	isTerse := !strings.Contains(text, " ") || strings.Count(text, " ") == 1 && (kind.isFailure() || strings.Contains(text, ": "))
	// A name that has breaks in it is found from its last word.
	var found []string
	var foundEnds []int
	for start, end := range words(text) {
		word := strings.TrimRight(text[start:end], "./")
		if word == "" || len(word) > maxPathBytes || isURL(text[:start], word) {
			continue
		}
		if longest := t.oddEnds[path.Base(word)]; longest > 0 {
			if from, name := oddName(t, text, start, start+len(word), longest); name != "" {
				covered, _ := slices.BinarySearch(foundEnds, from+1)
				found, foundEnds = append(found[:covered], name), append(foundEnds[:covered], end)
				continue
			}
		}
		// "test" or "docs" in a sentence is only a word.
		isProse := !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
		if (!isProse || isTerse || start == 0 && strings.HasPrefix(text[end:], ":")) && (t.hasBase(word) || t.longestEnd(word) != "") {
			found, foundEnds = append(found, word), append(foundEnds, end)
		}
	}
	for _, name := range found {
		n.add(t, name)
	}
}

func isURL(before, word string) bool {
	return strings.HasPrefix(word, "//") && strings.HasSuffix(before, ":") && !strings.HasSuffix(before, "file:")
}

// oddName returns the longest tracked name that starts before the word text[start:end] and ends with it.
func oddName(t *tree, text string, start, end, longest int) (from int, name string) {
	closed := end
	if strings.HasPrefix(text[end:], ")") || strings.HasPrefix(text[end:], "]") {
		closed++
	}
	for from := max(end-longest, 0); from < start; from++ {
		if before, _ := utf8.DecodeLastRuneInString(text[:from]); from == 0 || before == '/' || isBreak(before) {
			for _, name := range []string{text[from:closed], text[from:end]} {
				if t.has(name) || t.bases[name] != "" {
					return from, name
				}
			}
		}
	}
	return 0, ""
}

func (n *names) readPackage(t *tree, text string, kind kind) {
	importPath := strings.TrimSuffix(strings.Trim(strings.Fields(text + " .")[1], "[]"), "_test")
	folder := "."
	if end := t.longestEnd(importPath[max(len(importPath)-maxPathBytes, 0):]); t.isFolder[end] {
		folder = strings.Clone(end)
		n.folders.add(folder)
	}
	if kind == goPackage {
		n.heading = folder
		return
	}
	n.heading = ""
	n.close(t, folder)
}

// close gives the open names the folder of the Go package whose tests printed them.
func (n *names) close(t *tree, folder string) {
	if n.closing == "" {
		n.closing = folder
	}
	for name := range n.open {
		if file := path.Join(folder, name); t.has(file) {
			n.addExact(t, file)
		} else if t.has(name) {
			n.addExact(t, name)
		} else {
			n.addExact(t, t.bases[name])
		}
	}
	n.open = nil
}

func (n *names) add(t *tree, name string) {
	isAbsolute := name[0] == '/'
	name = path.Clean(name)
	top, _, _ := strings.Cut(name, "/")
	end := t.longestEnd(name)
	switch {
	case isAbsolute:
		n.addExact(t, end)
	case n.heading != "" && t.has(path.Join(n.heading, name)):
		n.addExact(t, path.Join(n.heading, name))
	case end == name && (top != name || t.isFolder[name]):
		n.addExact(t, name)
	case end != "" && end != name && (strings.Contains(top, ".") || top == "a" || top == "b" || !t.isFolder[top] && strings.Contains(end, "/")):
		// An import path, a path from another folder, or one side of a diff.
		n.addExact(t, end)
	case t.hasBase(name) && len(n.open) < maxOpenNames:
		n.open.add(strings.TrimPrefix(name, "../"))
	}
}

func (n *names) addExact(t *tree, name string) {
	if t.isFolder[name] {
		n.folders.add(name)
	} else if name != "" {
		n.files.add(name)
	}
}

func (n *names) merge(t *tree, later *names) {
	if later.closing != "" {
		n.close(t, later.closing)
	}
	for name := range later.files {
		n.files.add(name)
	}
	for name := range later.folders {
		n.folders.add(name)
	}
	for name := range later.open {
		if len(n.open) < maxOpenNames {
			n.open.add(name)
		}
	}
}

func (n *names) isEmpty() bool { return len(n.files)+len(n.folders)+len(n.open) == 0 }

// resolve settles the open names: each is the path it spells, else the file
// in a named folder, else the only file that ends so.
func (n *names) resolve(t *tree) (files, folders []string) {
	for name := range n.open {
		if t.has(name) {
			n.addExact(t, name)
			delete(n.open, name)
		}
	}
	matches := map[string][]string{}
	for _, file := range t.tracked {
		for end := range ends(file) {
			if n.open[end] {
				matches[end] = append(matches[end], file)
			}
		}
	}
	for name, candidates := range matches {
		for _, file := range candidates {
			if len(candidates) == 1 || n.folders[strings.TrimSuffix(file, "/"+name)] {
				n.files.add(file)
			}
		}
	}
	return n.files.first(), n.folders.first()
}

func (s set) first() []string {
	return slices.Sorted(maps.Keys(s))[:min(len(s), maxNames)]
}
