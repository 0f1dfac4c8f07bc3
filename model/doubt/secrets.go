package doubt

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"rouse/model"
)

// Secret is text that rouse handed a run. A file leaks it if it holds every part.
type Secret []string

// These keep values such as "1234" and "postgres" from counting.
const shortestSecret, shortestWord = 8, 16

// address is a URL, with its user and password if it has them.
var address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][\w+.:-]*://(?:([^/@:]*)(?::([^/]*))?@)?`) })

// filePath tells a path from a key in base64 that begins with a slash.
var filePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(~/|/[a-z_.-]+/)`) })

// setting is a line's name and value, less quotes and a comment.
var setting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([^=:]+)[=:]\s*(?:"([^"]*)"|'([^']*)'|(.*?),?(?:\s+#.*)?$)`)
})

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((^|[^a-z]|api|access|private|secret|auth)(key|pass|pat)|token|secret|password|passwd|credentials?)($|[^a-z])`)
})

// OfVariables finds the secrets among some NAME=value entries.
func OfVariables(entries []string) (secrets []Secret) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		if login := address().FindStringSubmatch(value); login != nil {
			if value = login[2]; value == "" && len(login[1]) >= shortestWord {
				value = login[1]
			}
		} else if !secretName().MatchString(name) || filePath().MatchString(value) {
			continue
		}
		if isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""; len(value) >= shortestWord || len(value) >= shortestSecret && !isWord {
			secrets = append(secrets, linesOf(value))
		}
	}
	return secrets
}

// OfFile is a file's content as a whole, and each secret setting in it.
func OfFile(content string) (secrets []Secret) {
	lines := linesOf(content)
	if len(strings.Join(lines, "")) >= shortestSecret {
		secrets = append(secrets, lines)
	}
	for _, line := range lines {
		if parts := setting().FindStringSubmatch(line); parts != nil {
			secrets = append(secrets, OfVariables([]string{parts[1] + "=" + strings.Join(parts[2:], "")})...)
		}
	}
	return secrets
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Hide takes the secrets out of a text that may be stored or landed.
func (c Case) Hide(text string, repo Repository) string {
	for _, secret := range c.Secrets {
		if secret.in(text) && c.isNew(secret, repo) {
			for _, part := range secret {
				text = strings.ReplaceAll(text, part, "[secret]")
			}
		}
	}
	return text
}

func (s Secret) in(text string) bool {
	return !slices.ContainsFunc(s, func(part string) bool { return !strings.Contains(text, part) })
}

// isNew is false for text that the repository had before, such as a placeholder.
func (c Case) isNew(secret Secret, repo Repository) bool {
	longestFirst := slices.SortedFunc(slices.Values(secret), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return slices.ContainsFunc(longestFirst[:min(len(secret), maxNamed)], func(part string) bool { return !repo.Has(c.Base, part) })
}

// leaks names the files that hold a secret.
func (c Case) leaks(repo Repository) (paths []string) {
	if len(c.Secrets) == 0 {
		return nil
	}
	isNew := make([]func() bool, len(c.Secrets))
	for i, secret := range c.Secrets {
		isNew[i] = sync.OnceValue(func() bool { return c.isNew(secret, repo) })
	}
	var batch []model.FileEdit
	var ids []string
	var size int64
	for i, edit := range c.Edits {
		if edit.New != "" && edit.New != edit.Old && edit.Size <= MaxFileBytes {
			batch, ids, size = append(batch, edit), append(ids, edit.New), size+edit.Size
		}
		if size < MaxFileBytes && i < len(c.Edits)-1 {
			continue
		}
		for at, content := range repo.Read(ids...) {
			for n, secret := range c.Secrets {
				if secret.in(content) && isNew[n]() {
					paths = append(paths, batch[at].Path)
					break
				}
			}
		}
		batch, ids, size = nil, nil, 0
	}
	return paths
}

var secretFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\.env([._-].*)?|.*\.env|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.(netrc|pypirc|pgpass|git-credentials)|.*\.(p12|pfx))$`)
})

var sampleFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)example|sample|template|tmpl|dist|defaults`) })

func isNamedLikeASecret(file string) bool {
	name := path.Base(file)
	return secretFile().MatchString(name) && !sampleFile().MatchString(name) && !testData().MatchString(file)
}
