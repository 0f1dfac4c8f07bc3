package environ

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/harness"
	"rouse/harness/proc"
)

// An install is a file through which a program finds code that lies elsewhere.
type install struct{ file, target string }

// namedHomes are the virtual environments whose programs a script in dir names.
func namedHomes(env []string, script, dir string) (homes []string) {
	user := harness.Getenv(env, "HOME") + "/"
	for _, word := range wordsOf(strings.NewReplacer("~/", user, "$HOME/", user, "$PWD/", "").Replace(script)) {
		home, _, isProgram := strings.Cut(word, "/bin/")
		if !filepath.IsAbs(home) {
			home = filepath.Join(dir, home)
		}
		if isProgram && exists(home+"/pyvenv.cfg") {
			homes = append(homes, home)
		}
	}
	return homes
}

// activeHomes are the environments that a bare `python` in dir may stand for.
func activeHomes(env []string, dir string) (homes []string) {
	if active := harness.Getenv(env, "VIRTUAL_ENV"); active != "" {
		homes = append(homes, active)
	}
	for _, name := range []string{"python", "python3"} {
		program, err := proc.Find(name, "", env)
		if err != nil {
			continue
		}
		home := filepath.Dir(filepath.Dir(program))
		if filepath.Base(filepath.Dir(program)) == "shims" {
			version := cmp.Or(harness.Getenv(env, "PYENV_VERSION"), read(dir+"/.python-version"), read(home+"/version"))
			version, _, _ = strings.Cut(strings.TrimSpace(version), "\n")
			homes = append(homes, entriesOf(home+"/versions", version+"*")...)
		} else if resolved, err := filepath.EvalSymlinks(program); err == nil && !exists(home+"/pyvenv.cfg") {
			home = filepath.Dir(filepath.Dir(resolved))
		}
		if homes = append(homes, home); exists(home + "/pyvenv.cfg") {
			break
		}
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

var (
	seesSystem = regexp.MustCompile(`(?mi)^include-system-site-packages\s*=\s*true`)
	baseHome   = regexp.MustCompile(`(?m)^home\s*=\s*(.*)/bin$`)
	quotedPath = regexp.MustCompile(`['"](/[^'"\n]+)['"]`)
)

// siteFolders are where the Python of an environment looks, in order.
func siteFolders(home string, env []string) (folders []string) {
	roots := []string{home}
	if config := read(home + "/pyvenv.cfg"); config == "" || seesSystem.MatchString(config) {
		user := harness.Getenv(env, "HOME")
		roots = slices.Concat(roots, []string{cmp.Or(harness.Getenv(env, "PYTHONUSERBASE"), user+"/.local")}, entriesOf(user+"/Library/Python", "*"))
		if base := baseHome.FindStringSubmatch(config); base != nil {
			home = base[1]
		}
		roots = append(roots, home+"/local", home)
	}
	for _, root := range roots {
		for _, python := range entriesOf(root+"/lib", "py*") {
			folders = append(folders, python+"/site-packages", python+"/dist-packages")
		}
	}
	return folders
}

// editables reads what `pip install -e` and its like leave in a site folder:
// path files, egg links, and the finders that path files import.
func editables(site string) (found []install) {
	for _, file := range entriesOf(site, "*.pth", "*.egg-link", "__editable__*.py", "_*editable*.py") {
		if strings.HasSuffix(file, ".py") {
			for _, match := range quotedPath.FindAllStringSubmatch(read(file), -1) {
				found = append(found, install{file, match[1]})
			}
			continue
		}
		for line := range strings.Lines(read(file)) {
			switch line = strings.TrimSpace(line); {
			case filepath.IsAbs(line):
				found = append(found, install{file, line})
			case strings.HasPrefix(line, "../"):
				found = append(found, install{file, filepath.Join(site, line)})
			}
		}
	}
	return found
}

// npmLinks finds what `npm link` leaves: among the commands that a script names,
// and among the packages on NODE_PATH.
func npmLinks(env []string, script string) (found []install) {
	var links []string
	for _, word := range wordsOf(script) {
		if program, err := proc.Find(word, "", env); err == nil && !strings.Contains(word, "/") {
			if target, _ := os.Readlink(program); strings.Contains(target, "lib/node_modules/") {
				links = append(links, program)
			}
		}
	}
	for _, folder := range filepath.SplitList(harness.Getenv(env, "NODE_PATH")) {
		for _, folder := range append(entriesOf(folder, "@*"), folder) {
			links = append(links, entriesOf(folder, "*")...)
		}
	}
	for _, link := range links {
		if target, err := filepath.EvalSymlinks(link); err == nil && filepath.IsAbs(link) && !strings.Contains(target+"/", "/node_modules/") && target != link {
			found = append(found, install{link, target})
		}
	}
	return found
}

// entriesOf is a glob that takes the name of the folder as it is.
func entriesOf(dir string, patterns ...string) (paths []string) {
	entries, _ := os.ReadDir(dir) // one that cannot be read gives nothing to import
	for _, entry := range entries {
		if slices.ContainsFunc(patterns, func(pattern string) bool { matches, _ := filepath.Match(pattern, entry.Name()); return matches }) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// read gives "" for anything but a small file.
func read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

func wordsOf(script string) []string {
	return strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()\"'", r) })
}
