package failure

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tree looks up the tracked files and their folders.
type tree struct {
	tracked  []string
	isFolder map[string]bool
	// bases maps a file's name without its folder to its path, or to "" if several share it.
	bases map[string]string
	// oddEnds maps the last word of a path that has breaks in it to the length of the longest such path.
	oddEnds map[string]int
}

func newTree(tracked []string) *tree {
	t := &tree{tracked: tracked, isFolder: make(map[string]bool, len(tracked)), bases: map[string]string{}, oddEnds: map[string]int{}}
	for _, file := range tracked {
		if t.hasBase(file) {
			t.bases[path.Base(file)] = ""
		} else {
			t.bases[path.Base(file)] = file
		}
		for name, isFolder := file, false; name != "" && !t.has(name); isFolder = true {
			t.isFolder[name] = isFolder
			if i := strings.LastIndexFunc(strings.TrimRightFunc(name, isBreak), isBreak); i >= 0 {
				last := path.Base(strings.TrimFunc(name[i:], isBreak))
				t.oddEnds[last] = max(t.oddEnds[last], min(len(name), maxPathBytes))
			}
			name = name[:max(strings.LastIndexByte(name, '/'), 0)]
		}
	}
	return t
}

func (t *tree) has(name string) bool {
	_, ok := t.isFolder[name]
	return ok
}

func (t *tree) hasBase(name string) bool {
	_, ok := t.bases[path.Base(name)]
	return ok
}

// foreign are folders of other people's code, whose files may be called as ours are.
var foreign = []string{
	"/node_modules/", "/site-packages/", "/dist-packages/", "/lib/python", "/pkg/mod/", "/src/runtime/", "/src/testing/",
	"/.cargo/", "/rustc/", "/usr/lib/", "/usr/include/",
}

// longestEnd returns the longest tracked path that name ends in, or "".
func (t *tree) longestEnd(name string) string {
	for end := range ends(name) {
		if t.has(end) {
			above := "/" + name[:len(name)-len(end)]
			if slices.ContainsFunc(foreign, func(folder string) bool { return strings.Contains(above, folder) }) {
				return ""
			}
			return end
		}
	}
	return ""
}

// ends gives a/b/c, b/c and c.
func ends(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(name); {
			_, name, more = strings.Cut(name, "/")
		}
	}
}

// isBreak tells what ends a name in a line of output.
func isBreak(r rune) bool {
	switch r {
	case ' ', '\t', ':', ';', ',', '(', ')', '[', ']', '{', '}', '<', '>', '"', '\'', '`', '=', '|', '*', '!', '?':
		return true
	}
	return r >= utf8.RuneSelf && (unicode.IsSpace(r) || unicode.IsPunct(r))
}

// words gives the start and end of each run of text between breaks.
func words(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := -1
		for i, r := range text {
			switch broken := isBreak(r); {
			case !broken && start < 0:
				start = i
			case broken && start >= 0:
				if !yield(start, i) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, len(text))
		}
	}
}
