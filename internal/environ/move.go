package environ

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/harness"
)

// A Move takes an environment from the person's checkouts to a run's tree.
type Move struct {
	// Checkouts and Tree are real paths.
	Checkouts []string
	Tree      string
}

var (
	// personal variables say where the person keeps things, and never where code is.
	personal = regexp.MustCompile(`^(HOME|SHELL|OLDPWD|_|TMPDIR|TMP|TEMP|GNUPGHOME|CODEX_HOME|DSH_HOME|CLAUDE_CONFIG_DIR)$|^(ROUSE|XDG|GIT|SSH|DIRENV)_|(?i:cache)`)
	// worded variables hold arguments, such as -I/some/path.
	worded = regexp.MustCompile(`(FLAGS|OPTIONS|OPTS)$`)
)

// ForRun redirects each variable that points into a checkout, if the tree has that place.
func (m Move) ForRun(env []string) []string {
	return m.redirect(env, func(place string) bool { return exists(filepath.Join(m.Tree, place)) })
}

// ForSetup redirects them all, since setup is what makes those places.
func (m Move) ForSetup(env []string) []string {
	moved := m.redirect(env, func(string) bool { return true })
	if harness.Getenv(moved, "VIRTUAL_ENV") != harness.Getenv(env, "VIRTUAL_ENV") {
		// Until the tree has its environment, PATH leads to the system's pip.
		moved = append(moved, "PIP_REQUIRE_VIRTUALENV=1")
	}
	return moved
}

func (m Move) redirect(env []string, wanted func(place string) bool) []string {
	home := harness.Getenv(env, "HOME")
	homeInCheckout, holdsHome := m.Place(home)
	moved := slices.Clone(env)
	for i, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.Contains(value, "/") || personal.MatchString(name) {
			continue
		}
		separator := ":"
		if worded.MatchString(name) {
			separator = " "
		}
		entries := strings.Split(value, separator)
		for j, entry := range entries {
			lead, path := "", entry
			if at := strings.Index(entry, "/"); separator == " " && at > 0 {
				lead, path = entry[:at], entry[at:]
			}
			place, inside := m.Place(path)
			target := lead + filepath.Join(m.Tree, place) + path[len(strings.TrimRight(path, "/")):]
			switch {
			case !inside, isWithin(m.Tree, path), slices.Contains(strings.Split(place, "/"), ".cache"):
			case holdsHome && isWithin(homeInCheckout, place):
				// Most of a home folder is in no commit, so what is there stays in reach.
				if strings.HasSuffix(name, "PATH") && name != "GOPATH" && isDir(target) {
					entries[j] = target + separator + entry
				}
			case wanted(place):
				entries[j] = target
			}
		}
		moved[i] = name + "=" + strings.Join(entries, separator)
	}
	return moved
}

// Place names a path from the top of the checkout that it leads into. Links are
// followed as far as a checkout, and no further.
func (m Move) Place(path string) (place string, inside bool) {
	if !filepath.IsAbs(path) || strings.HasPrefix(path, "//") { // as after the colon of a URL
		return "", false
	}
	resolved := "/"
	for name := range strings.SplitSeq(path, "/") {
		if resolved = filepath.Join(resolved, name); m.checkoutOf(resolved) != "" {
			continue
		}
		if info, err := os.Lstat(resolved); err != nil {
			return "", false
		} else if info.Mode()&os.ModeSymlink != 0 {
			if resolved, err = filepath.EvalSymlinks(resolved); err != nil {
				return "", false
			}
		}
	}
	checkout := m.checkoutOf(resolved)
	if checkout == "" {
		return "", false
	}
	place, _ = filepath.Rel(checkout, resolved) // both are absolute
	return place, !isWithin(".git", place)
}

// checkoutOf is the innermost, since one worktree may lie in another.
func (m Move) checkoutOf(path string) (found string) {
	for _, checkout := range m.Checkouts {
		if isWithin(checkout, path) && len(checkout) > len(found) {
			found = checkout
		}
	}
	return found
}

func isWithin(dir, path string) bool {
	return dir != "" && (dir == "." || path == dir || strings.HasPrefix(path, dir+"/"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
