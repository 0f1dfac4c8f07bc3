package plan

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"rouse/model"
)

// A scalar is a value that reads itself from the text of a node. Its error
// completes "KEY must be".
type scalar interface{ parse(text string) error }

// A bounded value is a whole number with a range.
type bounded interface{ bounds() (least, most int64) }

// decodeScalar goes by the target's type and ignores the one that YAML guessed,
// so that no, 1.10 and 007 stay as they were written.
func decodeScalar(node *yaml.Node, what string, target reflect.Value) error {
	if err := checkScalar(node, what); err != nil {
		return err
	}
	var expected error
	switch value := target.Addr().Interface().(type) {
	case *string:
		*value = node.Value
	case *shell:
		return line(node.Line).blame(value.read(node, what))
	case *prose:
		return line(node.Line).blame(value.read(node, what))
	case scalar:
		expected = value.parse(strings.TrimSpace(node.Value))
	case bounded:
		n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSuffix(node.Value, ".0"), "_", ""), 10, 64)
		if least, most := value.bounds(); err != nil || n < least || n > most {
			expected = fmt.Errorf("a whole number from %d to %d", least, most)
		}
		target.SetInt(n)
	}
	if expected != nil {
		return line(node.Line).errorf("%s must be %v, not %s", what, expected, quote(node.Value))
	}
	return nil
}

// checkScalar refuses text that YAML has taken for something else.
func checkScalar(node *yaml.Node, what string) error {
	switch at := line(node.Line); {
	case node.Kind != yaml.ScalarNode:
		return at.errorf("%s must be a single value, not %s; put quotes around text that starts with [ or {", what, describe(node))
	case isNull(node) && node.Value == "":
		return at.errorf("%s is empty", what)
	case isNull(node):
		return at.errorf("%s is %s, which YAML reads as nothing; put quotes around it", what, node.Value)
	case !strings.HasPrefix(node.Tag, "!!"): // "! grep x" would run as "grep x"
		return at.errorf("%s starts with !, which YAML takes for a tag and drops; put quotes around the whole text", what)
	}
	return nil
}

// shell is a command for sh. An empty one is none.
type shell string

func (s *shell) read(node *yaml.Node, what string) error {
	if strings.TrimSpace(node.Value) == "" {
		*s = ""
		return nil
	}
	if strings.Contains(node.Value, "\u00a0") {
		return fmt.Errorf("%s holds a no-break space, which the shell does not take for a space; retype it in %s", what, quote(node.Value))
	}
	*s = shell(strings.TrimRight(node.Value, "\n"))
	return model.CheckText(what, string(*s), model.MaxInstructionChars)
}

// prose is a prompt or a commit's message.
type prose string

func (p *prose) read(node *yaml.Node, key string) error {
	if comment := node.LineComment; isBare(node) && len(comment) > 1 && !strings.ContainsAny(comment[1:2], " \t#") {
		return fmt.Errorf("YAML drops %s from the %s as a comment; put quotes around the %[2]s, or a space after the #", quote(comment), key)
	}
	*p = prose(strings.TrimSpace(node.Value))
	return model.CheckText(key, string(*p), model.MaxInstructionChars)
}

type (
	jobCount    int
	retryCount  int
	repairCount int
	treeCount   int
	turnCount   int
	tokenCount  int64
)

func (jobCount) bounds() (least, most int64)    { return 1, model.MaxJobs }
func (retryCount) bounds() (least, most int64)  { return 0, model.MaxRetries }
func (repairCount) bounds() (least, most int64) { return 0, model.MaxRetries }
func (treeCount) bounds() (least, most int64)   { return 1, model.MaxWorkPerGraph }
func (turnCount) bounds() (least, most int64)   { return 1, 1e6 }
func (tokenCount) bounds() (least, most int64)  { return 1, 1e12 }

// dollars is never zero, which the model takes for no cap and a person might
// take for no spending.
type dollars float64

const maxDollars = 1_000_000

func (d *dollars) parse(text string) error {
	amount, err := strconv.ParseFloat(text, 64)
	if inRange := amount > 0 && amount <= maxDollars; err != nil || !inRange {
		return fmt.Errorf("a number such as 20 or 2.50, above 0 and at most %d", maxDollars)
	}
	*d = dollars(amount)
	return nil
}

// rate is in dollars for a million tokens.
type rate float64

const (
	// minRate catches the price of one token, which would count as next to nothing.
	minRate = 0.001
	maxRate = 10_000
)

func (r *rate) parse(text string) error {
	amount, err := strconv.ParseFloat(text, 64)
	if inRange := amount == 0 || amount >= minRate && amount <= maxRate; err != nil || !inRange {
		return fmt.Errorf("dollars for a million tokens: a number such as 10 or 1.25, from %v to %d, or 0", minRate, maxRate)
	}
	*r = rate(amount)
	return nil
}

type toggle bool

func (t *toggle) parse(text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		*t = true
	case "false", "no", "off":
		*t = false
	default:
		return errors.New("true or false")
	}
	return nil
}

type when model.When

func (w *when) parse(text string) error {
	switch text {
	case "succeeded":
		*w = when(model.WhenSucceeded)
	case "settled":
		*w = when(model.WhenSettled)
	default:
		return errors.New("succeeded or settled")
	}
	return nil
}

// runsOn is a worker's name, or one of the two words that name none.
type runsOn string

func (r *runsOn) parse(text string) error {
	if text != model.OnLocal && text != model.OnAny && model.CheckWorkerName(text) != nil {
		return errors.New("local, any or the name of one worker, in lower case")
	}
	*r = runsOn(text)
	return nil
}

type duration time.Duration

const maxDuration = 365 * 24 * time.Hour

func (d *duration) parse(text string) error {
	length, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || length < time.Millisecond || length > maxDuration {
		return errors.New("a duration with a unit (s, m or h), such as 90s, 10m or 1h30m, above 0 and at most a year")
	}
	*d = duration(length)
	return nil
}

type size int64

const (
	sizePattern = `^([0-9]+(?:\.[0-9]+)?) *([kKmMgGtT])([iI]?)[bB]?$`
	maxSize     = 1e15
)

func (s *size) parse(text string) error {
	if text == "0" {
		*s = 0
		return nil
	}
	parts := regexp.MustCompile(sizePattern).FindStringSubmatch(text)
	if parts == nil {
		return errors.New("a size with a unit, such as 500MB or 2GB")
	}
	step := 1000.0
	if parts[3] != "" {
		step = 1024
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	amount *= math.Pow(step, float64(1+strings.Index("kmgt", strings.ToLower(parts[2]))))
	if err != nil || amount > maxSize {
		return errors.New("at most 1000TB")
	}
	*s = size(math.Round(amount))
	return nil
}
