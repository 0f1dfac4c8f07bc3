package doubt

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A command is a program that a script calls, with the folder that it is called in.
type command struct {
	dir   string
	words []string
}

// wrappers run the command that follows their own options and settings.
var wrappers = []string{"command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xvfb-run"}

// unknown stands for a part of a word that is not known until the script runs.
const unknown = "\x00"

// commandsOf lists what a shell script calls.
func commandsOf(script, dir string) (commands []command) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var walk func(node syntax.Node, dir *string)
	walk = func(node syntax.Node, dir *string) {
		syntax.Walk(node, func(inner syntax.Node) bool {
			if _, isSubshell := inner.(*syntax.Subshell); isSubshell && inner != node {
				walk(inner, new(*dir))
				return false
			}
			call, isCall := inner.(*syntax.CallExpr)
			if !isCall {
				return true
			}
			switch words := unwrap(call.Args); {
			case len(words) == 2 && words[0] == "cd" && !strings.Contains(words[1], unknown):
				*dir = path.Join(*dir, words[1])
			case len(words) > 0:
				commands = append(commands, command{*dir, words})
			}
			return true
		})
	}
	walk(file, &dir)
	return commands
}

func unwrap(args []*syntax.Word) (words []string) {
	for _, arg := range args {
		word := literal(arg.Parts)
		isOption := strings.ContainsAny(word, "=") || strings.IndexAny(word, "-0123456789") == 0
		if len(words) > 0 || !slices.Contains(wrappers, word) && !isOption {
			words = append(words, word)
		}
	}
	return words
}

func literal(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += literal(part.Parts)
		default:
			text += unknown
		}
	}
	return text
}

var (
	shell       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.|source|(ba|da|k|z)?sh)$`) })
	interpreter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(python[0-9.]*|node|tsx|ruby|perl|php|lua|pwsh)$`) })
	// notToRun are the options with which an interpreter only reads or tests the files that follow.
	notToRun = []string{"-m", "-n", "-c", "--check", "--test", "-l"}
)

// executes returns the file that a command executes, or the shell text that it is given.
func (c command) executes() (file, script string) {
	program := path.Base(c.words[0])
	isShell := shell().MatchString(program)
	if !isShell && !interpreter().MatchString(program) {
		if !strings.Contains(c.words[0], "/") {
			return "", ""
		}
		return c.words[0], ""
	}
	for i, word := range c.words[1:] {
		switch isOption := strings.HasPrefix(word, "-"); {
		case isShell && isOption && strings.HasSuffix(word, "c") && i+2 < len(c.words):
			return "", c.words[i+2]
		case slices.Contains(notToRun, word):
			return "", ""
		case isShell && strings.HasPrefix(c.words[i], "-") && strings.HasSuffix(c.words[i], "o"): // as in -euo pipefail
		case !isOption:
			return word, ""
		}
	}
	return "", ""
}

// Scripts names the files of a commit that a check executes, and those that its
// shell scripts, make targets and package scripts execute in turn.
func Scripts(check, commit string, repo Repository) (files []string) {
	seen := map[[2]string]bool{}
	var follow func(script, dir, home string)
	follow = func(script, dir, home string) {
		if seen[[2]string{script, dir}] {
			return
		}
		seen[[2]string{script, dir}] = true
		for _, c := range commandsOf(script, dir) {
			if book := c.cookbook(); book.parse != nil {
				recipes := book.parse(strings.Join(repo.Read(book.places(commit, c.folder())...), ""))
				for _, name := range recipes.reached(recipes, c.words[1:]) {
					follow(book.asShell(recipes[name]), c.folder(), c.folder())
				}
			}
			name, inline := c.executes()
			follow(inline, c.dir, home)
			file := path.Join(c.dir, name)
			// A folder that is worked out, as by dirname "$0", is most often the script's own.
			if rest, computed := strings.CutPrefix(name, unknown+"/"); computed {
				if file = path.Join(home, rest); repo.Read(commit + ":" + file)[0] == "" {
					continue
				}
			}
			if name == "" || path.IsAbs(name) || strings.HasPrefix(file, "..") || strings.Contains(file, unknown) || slices.Contains(files, file) {
				continue
			}
			files = append(files, file)
			content := repo.Read(commit + ":" + file)[0]
			if firstLine, _, _ := strings.Cut(content, "\n"); shell().MatchString(path.Base(c.words[0])) || strings.HasSuffix(file, ".sh") ||
				strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "sh") {
				follow(content, c.dir, path.Dir(file))
			}
		}
	}
	follow(check, ".", ".")
	return files
}
