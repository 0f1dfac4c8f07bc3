package executor

import (
	"context"
	"strings"

	"rouse/executor/git"
)

// A merge driver may well be `true`, which discards a side unseen. So each runs
// between these two scripts. Where it gives one side, whole or hunk by hunk,
// the ordinary merge decides instead.
const (
	beforeDriver = `sides=$ROUSE_MERGE_DIR
cp %A "$sides/ours" && cp %O "$sides/base" && cp %B "$sides/theirs" || exit 1
(
`
	afterDriver = `
) </dev/null >&2
failed=$(($? != 0))
ordinary() {
	git merge-file -p --marker-size=%L -L ` + oursLabel + ` -L base -L ` + theirsLabel + ` "$@" "$sides/ours" "$sides/base" "$sides/theirs"
}
cmp -s %A "$sides/ours" || cmp -s %A "$sides/theirs" ||
	ordinary --ours | cmp -s %A - || ordinary --theirs | cmp -s %A - || exit $failed
ordinary >%A && exit $failed
[ $? -le 127 ] || cp "$sides/ours" %A # it is binary
exit 1`
)

// WithoutDrivers is the same repository for building stacks, in which an
// ordinary merge stands in for each of the person's drivers.
func (r *Repo) WithoutDrivers() *Repo {
	return &Repo{Root: r.Root, CommonDir: r.CommonDir, shared: newShared(r.CommonDir), driverless: true}
}

// merging sets git up to merge by the checkout's attributes and the person's
// drivers, without ever picking a side. The drivers' scripts write to scratch.
// A literal merge has no driver, not even git's union.
func (r *Repo) merging(ctx context.Context, scratch string, literal bool) (git.Runner, error) {
	g := r.git().Env("ROUSE_MERGE_DIR="+scratch).
		Config("merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false")
	if isDir(r.Root) {
		g = g.Options("--work-tree=" + r.Root) // a bare repository would read no attributes
	}
	drivers, err := g.Matches(ctx, "config", "-z", "--get-regexp", `^merge\..*\.driver$`)
	if literal {
		drivers = append(drivers, "merge.union.driver")
	}
	for _, driver := range drivers {
		key, command, _ := strings.Cut(driver, "\n")
		if literal || r.driverless {
			command = "true" // which is overruled
		}
		g = g.Config(key + "=" + beforeDriver + command + afterDriver)
	}
	return g, err
}
