package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// SubjectPrefix begins the line of an answer that offers a commit's subject.
const SubjectPrefix = "COMMIT_SUBJECT:"

// MaxMessageBytes bounds a commit message.
const MaxMessageBytes = 8 << 10

// CutSubject takes the subject that it offers out of an agent's answer.
func CutSubject(answer string) (subject, rest string) {
	for line := range strings.Lines(answer) {
		if offered, found := strings.CutPrefix(strings.TrimLeft(line, " \t`*"), SubjectPrefix); found {
			subject = strings.TrimLeft(offered, " *")
		} else {
			rest += line
		}
	}
	if subject = strings.TrimSpace(subject); strings.Count(subject, "`")%2 == 1 || strings.HasPrefix(subject, "`") && strings.Count(subject, "`") == 2 && strings.HasSuffix(subject, "`") {
		subject = strings.Trim(subject, "`")
	}
	return OneLine(subject, 200), strings.TrimSpace(rest)
}

// message is that of a commit which the item leads. Repairs have no say in it.
func (g *Graph) message(it *item) string {
	planned, reworded := g.header.Reworded[cmp.Or(it.AttemptAt, it.ID)]
	if !reworded {
		planned = it.Message
	}
	_, offered := it.reply()
	return cmp.Or(planned, offered, it.PlainMessage())
}

// PlainMessage is a command's id, or as much of a prompt's first line as makes a subject.
func (w Work) PlainMessage() string {
	const width = 72
	line, _, _ := strings.Cut(strings.TrimSpace(w.Prompt), "\n")
	if line = OneLine(strings.TrimLeft(line, "# "), len(line)); Chars(line) > width {
		line, _, _ = strings.Cut(line, ". ")
	}
	if letters := []rune(line); len(letters) > width {
		if line = string(letters[:width]); strings.Contains(line, " ") {
			line = line[:strings.LastIndex(line, " ")]
		}
	}
	return cmp.Or(strings.TrimRight(line, ".,:; "), w.ID)
}

// layer is the commit that some changes share. A group takes its step's message.
func (g *Graph) layer(changes []*change) Layer {
	var l Layer
	var trailers []string
	for _, c := range changes {
		l.Patches, l.At = append(l.Patches, c.Patch), max(l.At, c.At)
		if c.item != nil && c.item.isAgent() && len(c.Files) > 0 {
			name := c.item.operator.first.Agent
			if model := g.header.Settings.Agents[name].Model; model != "" {
				name += " (" + model + ")"
			}
			trailers = append(trailers, "Assisted-by: "+OneLine(name, 80))
		}
	}
	lead := changes[max(0, slices.IndexFunc(changes, func(c *change) bool { return len(c.Files) > 0 }))]
	if i := slices.IndexFunc(changes, func(c *change) bool { return c.Red }); i >= 0 {
		lead = changes[i]
	}
	if l.Message = lead.Message; lead.item != nil {
		l.Message = g.message(lead.item)
	}
	l.Message = withTrailers(l.Message, trailers)
	return l
}

// withTrailers ends a message with the trailers that it lacks.
func withTrailers(message string, trailers []string) string {
	message = strings.TrimSpace(message)
	for _, trailer := range slices.Compact(slices.Sorted(slices.Values(trailers))) {
		if strings.Contains(message+"\n", "\n"+trailer+"\n") {
			continue
		}
		if !endsInTrailers.MatchString(message) {
			message += "\n"
		}
		message += "\n" + trailer
	}
	return message
}

var endsInTrailers = regexp.MustCompile(`\n(\n[\w-]+: .*)+$`)

// Reword takes the messages of a plan that is run again, and names the items
// whose message is new. That costs no run, and counts when they land.
func (g *Graph) Reword(plan []Work) (reworded []string) {
	messages := map[string]string{}
	maps.Copy(messages, g.header.Reworded)
	for _, work := range g.writtenOut(plan) {
		it := g.itemByID[work.ID]
		if it == nil {
			continue
		}
		was, known := messages[it.ID]
		if !known {
			was = it.Message
		}
		if work.Message != was {
			messages[it.ID], reworded = work.Message, append(reworded, it.ID)
		}
	}
	if len(reworded) > 0 {
		g.header.Reworded = messages
		g.saveHeader()
	}
	return reworded
}
