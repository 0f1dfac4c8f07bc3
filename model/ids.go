package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// NewID derives a row's id from what identifies the row, so that a replay
// names the same row.
func NewID(prefix string, parts ...string) string {
	var framed []byte
	for _, part := range parts {
		framed = append(binary.AppendUvarint(framed, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(framed)
	return prefix + hex.EncodeToString(sum[:16])
}

// CompareIDs orders identities by UTF-16 code unit.
func CompareIDs(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

// CheckID refuses a name that could not be shown and typed back. what says
// which kind of name it is.
func CheckID(what, id string) error {
	switch {
	case id == "":
		return Errorf(InvalidInput, "%s is empty", what)
	case Chars(id) > MaxIDChars:
		return Errorf(InvalidInput, "%s is longer than %d characters", what, MaxIDChars)
	case id != strings.TrimSpace(id):
		return Errorf(InvalidInput, "%s %q begins or ends with a space", what, id)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return Errorf(InvalidInput, "%s %q holds a control character", what, id)
	}
	return nil
}

// Slug turns a name into one component of a ref or a path. Ordinary names,
// in any script, are kept; any other gets a suffix that keeps it distinct.
func Slug(name string) string {
	const maxBytes = 100
	slug := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || r == '-' || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, name)
	slug = strings.ReplaceAll(strings.ReplaceAll(slug, "..", "--"), ".lock", "-lock")
	slug = strings.Trim(cutBytes(slug, maxBytes), "-.")
	if slug == name {
		return slug
	}
	return strings.TrimPrefix(slug+NewID("-", name)[:9], "-")
}

// ResultBranch names the branch that holds a graph's tested result.
func ResultBranch(graphID string) string { return "rouse/" + Slug(graphID) + "/result" }

// RunRef names the ref that keeps what one run left, whatever later runs do.
func RunRef(graphID, workID string, attempt int) string {
	return fmt.Sprintf("refs/rouse/%s/runs/%s-%d", Slug(graphID), Slug(workID), attempt)
}

// RescueRefs begins the names of the refs for what is found in a tree after its last run.
func RescueRefs(graphID string) string { return "refs/rouse/" + Slug(graphID) + "/rescued" }

// RescueRef names one of them.
func RescueRef(graphID, tree string, now Time) string {
	return fmt.Sprintf("%s/%s-%d", RescueRefs(graphID), tree, now)
}

// LandedRefs begins the names of the refs that keep the last commit of each landing.
func LandedRefs(graphID string) string { return "refs/rouse/" + Slug(graphID) + "/landed" }

// CheckRef names the ref that keeps a checked commit.
func CheckRef(graphID string, number int) string {
	return fmt.Sprintf("refs/rouse/%s/checks/%d", Slug(graphID), number)
}

// ConflictRef names the ref that keeps a commit on which a conflict is to be resolved.
func ConflictRef(graphID, commit string) string {
	return fmt.Sprintf("refs/rouse/%s/conflicts/%s", Slug(graphID), ShortCommit(commit))
}

// WorkBranch names the branch on which an item's tree is saved.
func WorkBranch(graphID, workID string) string {
	return "rouse/" + Slug(graphID) + "/work/" + Slug(workID)
}
