package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/model"
)

// Subjects returns those of the newest commits, as examples of the repository's style.
func (r *Repo) Subjects(ctx context.Context, commit string, n int) ([]string, error) {
	return r.log(ctx, "%s", fmt.Sprint("--max-count=", n), "--end-of-options", commit)
}

// Messages returns those of the commits that someone has made in a patch since a
// time, oldest first.
func (r *Repo) Messages(ctx context.Context, patch model.Patch, since time.Time) ([]string, error) {
	messages, err := r.log(ctx, "%B", "--first-parent", "--reverse", fmt.Sprint("--max-age=", since.Unix()), "--end-of-options", patch.Base+".."+patch.Commit)
	return slices.DeleteFunc(messages, func(message string) bool { return message == rescueMessage }), err
}

func (r *Repo) log(ctx context.Context, format string, args ...string) ([]string, error) {
	out, err := r.git().Output(ctx, slices.Concat([]string{"rev-list", "--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=" + format + "%x00"}, args, []string{"--"})...)
	var entries []string
	for entry := range strings.SplitSeq(out, "\x00") {
		if entry = tidyMessage(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries, err
}
