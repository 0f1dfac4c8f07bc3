package cli

import (
	"regexp"
	"strings"

	"rouse/model"
)

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$]")
	// reaching matches what a forge turns into a mention, a reference or a link,
	// escaped or not. Only as code is it left alone.
	reaching = regexp.MustCompile(`(?i)@|[#!]\d|\bGH-\d|://|\bwww\.`)
	// codeWord is a word that has one stretch of code in it.
	codeWord = regexp.MustCompile("^([^`]*)(`[^`]+`)([^`]*)$")
	// blockStart matches what would begin a heading, a list, a rule or a slash command.
	blockStart = regexp.MustCompile(`^(\d*)([-+=#/:.)])`)
)

// markdown makes text one line that stays text: it has no link, image, mention
// or table cell. What is between backticks is still code.
func markdown(text string) string {
	line := unbroken.ReplaceAllStringFunc(model.OneLine(text, model.MaxReasonChars), func(spaced string) string {
		word := strings.TrimLeft(spaced, " ")
		return spaced[:len(spaced)-len(word)] + markdownWord(word)
	})
	return blockStart.ReplaceAllString(line, `$1\$2`)
}

func markdownWord(word string) string {
	before, code, after := word, "", ""
	if parts := codeWord.FindStringSubmatch(word); parts != nil {
		before, code, after = parts[1], parts[2], parts[3]
	}
	if strings.Contains(word, "|") && !reaching.MatchString(word) {
		before, code, after = word, "", "" // a table is cut into cells before code is read
	}
	if reaching.MatchString(before+" "+after) || strings.Contains(code, "|") {
		return "`" + strings.NewReplacer("`", "", "|", `\|`).Replace(word) + "`"
	}
	return markup.ReplaceAllString(before, `\$0`) + code + markup.ReplaceAllString(after, `\$0`)
}

var (
	bullet   = regexp.MustCompile(`^([-*+•]|\d+[.)]) +`)
	heading  = regexp.MustCompile(`^#+ +`)
	emphasis = regexp.MustCompile(`\*\*(\w[^*]*)\*\*`)
)

// markdownLines keeps of a text's layout only its paragraphs and bullets.
func markdownLines(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = emphasis.ReplaceAllString(heading.ReplaceAllString(strings.TrimSpace(line), ""), "$1")
		switch {
		case strings.HasPrefix(line, "```"), line == "" && (len(lines) == 0 || lines[len(lines)-1] == ""):
		case bullet.MatchString(line):
			lines = append(lines, "- "+markdown(bullet.ReplaceAllString(line, "")))
		default:
			lines = append(lines, markdown(line))
		}
	}
	return lines
}

// fenced is a block of code that nothing in it can end.
func fenced(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + "\n" + strings.TrimSpace(code) + "\n" + fence
}
