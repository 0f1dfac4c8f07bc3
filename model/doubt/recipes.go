package doubt

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"rouse/model"
)

// A cookbook is the file in which a program such as make finds its recipes.
type cookbook struct {
	names   []string
	parse   func(content string) recipes
	asShell func(recipe string) string
}

// cookbook is the zero value for a program that has none.
func (c command) cookbook() cookbook {
	switch c.words[0] {
	case "make", "gmake":
		return cookbook{[]string{"GNUmakefile", "makefile", "Makefile"}, makeTargets, makeCommands}
	case "npm", "pnpm", "yarn", "bun":
		return cookbook{[]string{"package.json"}, packageScripts, strings.TrimSpace}
	}
	return cookbook{}
}

func (b cookbook) places(commit, folder string) (names []string) {
	for _, name := range b.names {
		names = append(names, commit+":"+path.Join(folder, name))
	}
	return names
}

// alteredRecipes flags a change to a make target or a package script that the check runs.
func (c Case) alteredRecipes(repo Repository) (flags []model.Reason) {
	calls := commandsOf(strings.Join(c.Checks, "\n"), ".")
	for _, edit := range c.Edits {
		for _, call := range calls {
			book := call.cookbook()
			if edit.Old == "" || !slices.Contains(book.names, path.Base(edit.Path)) || call.folder() != path.Dir(edit.Path) {
				continue
			}
			sides := repo.Read(c.Base+":"+edit.Path, c.Commit+":"+edit.Path)
			before, after := book.parse(sides[0]), book.parse(sides[1])
			if altered := slices.DeleteFunc(before.reached(after, call.words[1:]), func(name string) bool { return before[name] == after[name] }); len(altered) > 0 {
				flags = append(flags, model.Reason{Code: model.AltersRecipe, Names: altered, Text: edit.Path})
				break
			}
		}
	}
	return flags
}

func (c command) folder() string {
	if i := slices.IndexFunc(c.words, func(word string) bool { return word == "-C" || word == "--prefix" }); i >= 0 && i+1 < len(c.words) {
		return path.Join(c.dir, c.words[i+1])
	}
	return c.dir
}

// recipes are the text of each target or script. The name "" stands for the default.
type recipes map[string]string

// reached names the recipes that are called and all that they mention, with any that only other has.
func (r recipes) reached(other recipes, called []string) (names []string) {
	if !slices.ContainsFunc(called, func(word string) bool { return r[word] != "" }) {
		called = []string{r[""]}
	}
	seen := map[string]bool{"": true}
	for ; len(called) > 0; called = called[1:] {
		name := called[0]
		if seen[name] || r[name]+other[name] == "" {
			continue
		}
		seen[name], names = true, append(names, name)
		mentions := strings.FieldsFunc(r[name], func(letter rune) bool { return strings.ContainsRune(" \t\n&|;(){}$\"'", letter) })
		called = slices.Concat(called, mentions, []string{"pre" + name, "post" + name})
	}
	return names
}

// makeTargets takes in variables too, since a target may be no more than one.
func makeTargets(makefile string) recipes {
	targets := recipes{}
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(makefile, "\\\n", " ")) {
		at := strings.IndexAny(line, ":=")
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
			continue
		case line[0] == '\t':
		case at < 0:
			current = nil
		default:
			current, line = strings.Fields(strings.TrimRight(line[:at], "?+!")), line[at+1:]+" "
			if isRule := !strings.Contains(line, "="); isRule && targets[""] == "" && len(current) > 0 && current[0][0] != '.' {
				targets[""] = current[0]
			}
		}
		for _, name := range current {
			targets[name] += line
		}
	}
	return targets
}

// makeCommands is the lines of a target that go to the shell, each of which has its own.
func makeCommands(target string) (script string) {
	for line := range strings.Lines(target) {
		if command, isOne := strings.CutPrefix(strings.TrimLeft(line, " "), "\t"); isOne {
			script += "(" + strings.TrimLeft(command, "@-+\t") + "\n)\n"
		}
	}
	return script
}

func packageScripts(manifest string) recipes {
	var parsed struct{ Scripts recipes }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(manifest, "\ufeff")), &parsed) // one that cannot be read has no scripts
	scripts := recipes{}
	maps.Copy(scripts, parsed.Scripts)
	return scripts
}
