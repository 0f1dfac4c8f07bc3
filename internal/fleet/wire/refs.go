package wire

import "strings"

// KeptRefs is where work that belongs to no graph is kept.
const KeptRefs = "refs/rouse/kept"

// GraphOf returns the name that a graph has in its refs, given one of them.
func GraphOf(ref string) string {
	rest, ours := strings.CutPrefix(ref, "refs/rouse/")
	if name, _, _ := strings.Cut(rest, "/"); ours {
		return name
	}
	return ""
}

// GraphRefs begins the name of each ref of the graph that ref belongs to.
func GraphRefs(ref string) string { return "refs/rouse/" + GraphOf(ref) }
