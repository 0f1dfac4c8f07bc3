package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rouse/model"
)

// files are a tree. A file is a sorted list of words, so that two sides can both be kept.
type files map[string]string

const marker = "<<<"

func (f files) has(name, word string) bool { return slices.Contains(strings.Fields(f[name]), word) }

func (f files) add(name string, words ...string) {
	f[name] = strings.Join(slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(f[name]), words...)))), " ")
}

func (f files) remove(name, word string) {
	if f.has(name, word) {
		f[name] = strings.Join(slices.DeleteFunc(strings.Fields(f[name]), func(w string) bool { return w == word }), " ")
	}
}

func (f files) differFrom(other files) (names []string) {
	for name := range f {
		if f[name] != other[name] {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, kept := f[name]; !kept {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (f files) id() string { return model.NewID("", fmt.Sprint(f)) }

// repository stands in for git. Any two edits of one file conflict.
type repository struct {
	trees   map[string]files
	parents map[string]string
}

func (r repository) commit(parent string, tree files, message string) string {
	id := model.NewID("", parent, tree.id(), message)
	r.trees[id], r.parents[id] = tree, parent
	return id
}

func (r repository) stack(top string, layers []model.Layer) (built model.Built) {
	for i, layer := range layers {
		tree := r.trees[top]
		for j, patch := range layer.Patches {
			next, conflicts := r.apply(tree, patch)
			if len(conflicts) > 0 {
				below := r.commit(top, tree, "below")
				built.Conflict = &model.Conflict{Layer: i, Patch: j, Below: below, Commit: r.commit(below, next, "conflict"), Files: conflicts}
				return built
			}
			tree = next
		}
		if !maps.Equal(tree, r.trees[top]) {
			top = r.commit(top, tree, fmt.Sprint(layer.Message, layer.At))
		}
		built.Commits = append(built.Commits, top)
	}
	built.Tree = r.trees[top].id()
	return built
}

func (r repository) apply(ours files, patch model.Patch) (merged files, conflicts []model.ConflictFile) {
	base, theirs := r.trees[patch.Base], r.trees[patch.Commit]
	merged = maps.Clone(ours)
	for _, name := range theirs.differFrom(base) {
		if ours[name] == base[name] || ours[name] == theirs[name] {
			merged[name] = theirs[name]
			continue
		}
		// What a careful hand would make of it, but for the marker.
		for word := range strings.FieldsSeq(base[name]) {
			if !theirs.has(name, word) {
				merged.remove(name, word)
			}
		}
		added := slices.DeleteFunc(strings.Fields(theirs[name]), func(word string) bool { return base.has(name, word) })
		merged.add(name, append(added, marker)...)
		conflicts = append(conflicts, model.ConflictFile{Path: name})
	}
	return merged, conflicts
}
