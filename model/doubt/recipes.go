package doubt

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"rouse/model"
)

// alteredRecipes flags a change to a make target or a package script that the check runs.
func (c Case) alteredRecipes(repo Repository) (flags []model.Reason) {
	for _, edit := range c.Edits {
		var programs []string
		var parse func(string) recipes
		switch path.Base(edit.Path) {
		case "Makefile", "makefile", "GNUmakefile":
			programs, parse = []string{"make", "gmake"}, makeTargets
		case "package.json":
			programs, parse = []string{"npm", "pnpm", "yarn", "bun"}, packageScripts
		default:
			continue
		}
		for _, call := range commandsOf(strings.Join(c.Checks, "\n"), ".") {
			if edit.Old == "" || !slices.Contains(programs, call.words[0]) || call.folder() != path.Dir(edit.Path) {
				continue
			}
			sides := repo.Read(c.Base+":"+edit.Path, c.Commit+":"+edit.Path)
			if altered := parse(sides[0]).differences(parse(sides[1]), call.words[1:]); len(altered) > 0 {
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

// differences names the recipes that differ in other, among those called and all that they mention.
func (r recipes) differences(other recipes, called []string) (names []string) {
	if !slices.ContainsFunc(called, func(word string) bool { return r[word] != "" }) {
		called = []string{r[""]}
	}
	seen := map[string]bool{"": true}
	for ; len(called) > 0; called = called[1:] {
		name := called[0]
		if seen[name] || r[name]+other[name] == "" {
			continue
		}
		if seen[name] = true; r[name] != other[name] {
			names = append(names, name)
		}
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

func packageScripts(manifest string) recipes {
	var parsed struct{ Scripts recipes }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(manifest, "\ufeff")), &parsed) // one that cannot be read has no scripts
	scripts := recipes{}
	maps.Copy(scripts, parsed.Scripts)
	return scripts
}
