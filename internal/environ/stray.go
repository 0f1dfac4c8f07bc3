package environ

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/harness"
	"rouse/model"
)

// What a script does is read from its text, since nothing may be run to find out.
var (
	// makesEnv is a tool that can make a Python environment.
	makesEnv = regexp.MustCompile(`(?i)venv|virtual_?env|\b(uv|poetry|pdm|pipenv|hatch|pixi|conda|mamba|micromamba)\b`)
	// namesEnv is a program of an environment in the tree, or a tool that brings its own.
	namesEnv = regexp.MustCompile(`(^|[\s"'=;&|(])(\$\{?PWD\}?/|\$\(pwd\)/)?[\w.][\w./-]*/bin(/(activate|py|pip|coverage)|:)|\b(uv (run|sync)|tox|nox|hatch|pixi)\b`)
	// followsActive is a tool that makes the tree an environment unless one is active.
	followsActive = regexp.MustCompile(`\b(uv|poetry|pdm|pipenv)\b`)
	// installsProject puts the folder in which it runs into an environment.
	installsProject = regexp.MustCompile(`(?m)\bpip[\d.]* install\b[^\n;&|]*\s((-e|--editable)[\s=]*["']?[.$\w][^\s:;]*|["']?\./?(\[[^\]]*\])?["']?)(\s|;|$)` +
		`|setup\.py (develop|install)\b|\b(poetry|pdm) (install|sync)\b|\bmaturin develop\b`)
	installsAside = regexp.MustCompile(`\s(--target|-t|--prefix|--root|--no-root|--dry-run)\b`)
)

const ownEnvCure = "give each tree its own environment, as with `setup: python3 -m venv .venv && .venv/bin/pip install -e .` and `check: .venv/bin/python -m pytest`"

// vettedAhead bounds the cost for a huge plan. Each check is vetted again as it starts.
const vettedAhead = 100

// Vet refuses a graph whose checks would test a checkout instead of their trees,
// or whose commands would install a tree into an environment of the person's.
// It only reads files; those of dir stand in for a tree's.
func Vet(checkouts []string, dir string, env []string, settings model.Settings, work []model.Work) error {
	m := Move{Checkouts: checkouts, Tree: dir}
	setup := withScripts(dir, settings.Setup)
	_, activeInCheckout := m.Place(cmp.Or(harness.Getenv(env, "VIRTUAL_ENV"), harness.Getenv(env, "CONDA_PREFIX")))
	builds := makesEnv.MatchString(setup + withRecipes(dir, setup))
	replacesActive := activeInCheckout && builds
	checks, commands := []string{settings.Check}, []string{setup, settings.Check}
	for _, w := range work {
		if commands = append(commands, w.Run, w.Check); len(checks) < vettedAhead && !slices.Contains(checks, w.Check) {
			checks = append(checks, w.Check)
		}
	}
	for _, command := range commands {
		if found := installsProject.FindString(command); found != "" && !installsAside.MatchString(command) && !replacesActive && !hasOwnEnv(command, env) {
			return model.Errorf(model.Configuration, "`%s` would install a run's tree into your own Python environment%s, which all trees share; %s",
				model.OneLine(strings.Trim(found, " ;\n"), 100), inBrackets(harness.Getenv(env, "VIRTUAL_ENV")), ownEnvCure)
		}
	}
	for _, check := range checks {
		stray := m.findStray(env, check, func(found install) bool {
			_, inCheckout := m.Place(found.file)
			_, leadsThere := m.Place(found.target)
			isRemade := inCheckout && (builds || installsProject.MatchString(withScripts(dir, check)))
			return leadsThere && !isRemade
		})
		if stray != nil {
			return stray
		}
	}
	return nil
}

// VetCheck is the same for a check that is about to start in m.Tree with env,
// where nothing need be foreseen. Code from any other tree in state is as wrong as a checkout's.
func (m Move) VetCheck(env []string, check, state string) error {
	return m.findStray(env, check, func(found install) bool {
		_, inCheckout := m.Place(found.target)
		return (inCheckout || isWithin(state, found.target) && exists(found.target)) && !isWithin(m.Tree, found.target)
	})
}

func (m Move) findStray(env []string, check string, isStray func(install) bool) error {
	if check == "" {
		return nil
	}
	script := withScripts(m.Tree, check)
	for _, link := range npmLinks(env, script) {
		if isStray(link) {
			return model.Errorf(model.Configuration, "%s leads to %s, so the check would test that and not the run's tree; "+
				"have the check use the tree's own copy, as with `setup: npm ci` and `npx`", link.file, link.target)
		}
	}
	if strings.Contains(script, "PYTHONPATH=") {
		return nil
	}
	homes := namedHomes(env, script, m.Tree)
	if len(homes) == 0 && !hasOwnEnv(script, env) {
		homes = activeHomes(env, m.Tree)
	}
	for _, home := range homes {
		for _, site := range siteFolders(home, env) {
			for _, found := range editables(site) {
				isOwnFile := isWithin(home, found.target) && exists(home+"/pyvenv.cfg") || isWithin(site, found.target)
				if !isOwnFile && isStray(found) && !m.isShadowed(found.target, env) {
					return model.Errorf(model.Configuration, "%s has Python import %s, so the check would test that and not the run's tree; "+
						"begin the check with `export PYTHONPATH=\"%s\";`, or %s", found.file, found.target, m.importRoot(found), ownEnvCure)
				}
			}
		}
	}
	return nil
}

// importRoot is the folder of a tree that holds an install's packages.
func (m Move) importRoot(found install) string {
	place, inside := m.Place(found.target)
	if !inside {
		place = "src"
	} else if strings.HasSuffix(found.file, ".py") {
		place = filepath.Dir(place)
	}
	return filepath.Join("$PWD", place)
}

// isShadowed reports whether PYTHONPATH has the tree's copy of a folder, and so wins.
func (m Move) isShadowed(target string, env []string) bool {
	place, inside := m.Place(target)
	return inside && slices.ContainsFunc(filepath.SplitList(harness.Getenv(env, "PYTHONPATH")), func(entry string) bool {
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(m.Tree, entry)
		}
		found, _ := Move{Checkouts: append(slices.Clip(m.Checkouts), m.Tree)}.Place(entry)
		return found == place || found == filepath.Dir(place) && exists(target+"/__init__.py")
	})
}

func hasOwnEnv(script string, env []string) bool {
	return namesEnv.MatchString(script) || followsActive.MatchString(script) && harness.Getenv(env, "VIRTUAL_ENV") == ""
}

// withScripts adds to a script the text of the shell scripts that it names in dir.
func withScripts(dir, script string) string {
	texts := []string{script}
	for _, word := range wordsOf(script) {
		if !filepath.IsLocal(word) {
			continue
		}
		text := read(filepath.Join(dir, word))
		if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(word, ".sh") || strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "sh") {
			texts = append(texts, comment.ReplaceAllString(text, ""))
		}
	}
	return strings.Join(texts, "\n")
}

var comment = regexp.MustCompile(`(?m)^\s*#.*$`)

// withRecipes is the text of the other files from which a script may take its commands.
func withRecipes(dir, script string) (text string) {
	recipes := map[string][]string{"make": {"Makefile", "GNUmakefile"}, "just": {"justfile", "Justfile"}, "task": {"Taskfile.yml"}, "mise": {"mise.toml", ".mise.toml"}}
	for _, word := range wordsOf(script) {
		for _, name := range append(recipes[word], word) {
			text += read(filepath.Join(dir, name))
		}
	}
	return text
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
