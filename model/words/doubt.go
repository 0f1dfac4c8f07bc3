package words

import (
	"fmt"
	"strings"

	"rouse/model"
)

func (v Voice) ofDoubt(r model.Reason) (string, bool) {
	parts := make([]string, len(r.Parts))
	for i, part := range r.Parts {
		parts[i] = v.Cause(part)
	}
	switch r.Code {
	case model.InDoubt:
		return "is in doubt: " + strings.Join(parts, "; "), true
	case model.DoubtAllowed:
		return "you allowed it: " + strings.Join(parts, "; "), true
	case model.DoubtDenied:
		return "you denied it: " + strings.Join(parts, "; "), true
	case model.AltersProtected:
		return "it alters " + names(r) + ", which is protected", true
	case model.AltersRecipe:
		return fmt.Sprintf("it alters %s in %s, which the check runs", names(r), r.Text), true
	case model.DeletesTests:
		return "it deletes the test " + names(r), true
	case model.AddsSecret:
		return "it puts one of your secrets in " + names(r), true
	case model.AddsSecretFile:
		return "it adds " + names(r) + ", which is named like a secret", true
	case model.AddsLargeFile:
		return "it adds " + names(r) + ", which is over 50 MB", true
	case model.AddsManyFiles:
		return fmt.Sprintf("it adds %d files, most of them in %s", number(r), names(r)), true
	case model.AddsLinkOut:
		return "it adds the link " + names(r) + ", which leads out of the tree", true
	}
	return "", false
}
