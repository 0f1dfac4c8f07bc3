package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rouse/model"
)

// A Watch keeps the person's hooks and git settings from agents, whose trees
// cannot be [Repo.Seclude]d. What an agent is shown to have changed is put back
// when its run ends. Any other change may be the person's, and is only named.
type Watch struct {
	repo *Repo
	mu   sync.Mutex
}

// NewWatch is for the one process that starts a repository's agents.
func NewWatch(repo *Repo) *Watch { return &Watch{repo: repo} }

// Files in the folder of a watched run.
const (
	// traceFile is where each git of the run records its arguments.
	traceFile    = "git-trace"
	findingsFile = "git-findings"
)

// watchFile, in the repository's rouse folder, takes the watch from host to host.
const watchFile = "watch.json"

type watched struct {
	// Trees has the tree of each live run, by the run's folder.
	Trees map[string]string
	// Known is how the person left things.
	Known gitSetup
	// Unexplained are the flags that the next run to end will carry.
	Unexplained []string
}

// Begin watches a run that is about to start in a tree, and returns the
// variables that it must be given.
func (w *Watch) Begin(ctx context.Context, runDir, tree string) (env []string, err error) {
	trace := filepath.Join(runDir, traceFile)
	err = w.update(func(s *watched) error {
		_, _ = w.compare(ctx, s, "") // settings that git cannot read are the next comparison's to report
		s.Trees[runDir] = tree
		return os.WriteFile(trace, nil, 0o600)
	})
	return []string{"GIT_TRACE2_EVENT=" + trace, "GIT_TRACE2_EVENT_BRIEF=1", "GIT_TRACE2_EVENT_NESTING=1"}, err
}

// End puts back what a run has changed, and returns the flags for it. It may be repeated.
func (w *Watch) End(ctx context.Context, runDir string) (flags []string, err error) {
	found := func() []string {
		return strings.FieldsFunc(readLine(runDir, findingsFile), func(r rune) bool { return r == '\n' })
	}
	if trace := filepath.Join(runDir, traceFile); exists(trace) {
		err = w.update(func(s *watched) error {
			flags, err := w.compare(ctx, s, runDir)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				flags = append(flags, "see to your git settings and hooks, which rouse could not check: "+model.OneLine(err.Error(), 300))
			}
			flags, s.Unexplained = sortedUnion(found(), flags, s.Unexplained), nil
			delete(s.Trees, runDir)
			return sharedFile{0o600, []byte(strings.Join(flags, "\n"))}.writeTo(filepath.Join(runDir, findingsFile))
		})
		if err == nil {
			err = os.RemoveAll(trace)
		}
	}
	return found(), err
}

func (w *Watch) update(change func(*watched) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := filepath.Join(w.repo.CommonDir, "rouse")
	s := watched{Trees: map[string]string{}}
	_ = json.Unmarshal([]byte(readLine(dir, watchFile)), &s) // without it, things are the person's as they stand
	maps.DeleteFunc(s.Trees, func(runDir, _ string) bool { return !exists(filepath.Join(runDir, traceFile)) })
	if err := change(&s); err != nil {
		return err
	}
	encoded, err := json.Marshal(s)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return sharedFile{0o600, encoded}.writeTo(filepath.Join(dir, watchFile))
}

// A difference is one setting or file that is not as the person left it.
type difference struct {
	name string
	// madeBy tells whether there is proof against a run.
	madeBy func(runDir string) bool
	undo   func() error
	// remember keeps the person's version as the known one.
	remember func()
	// advice is called for a difference that stays.
	advice func() string
}

// compare undoes the changes of the run that has ended, and leaves those of
// other runs for their own ends.
func (w *Watch) compare(ctx context.Context, s *watched, ended string) (flags []string, err error) {
	runs := slices.Collect(maps.Keys(s.Trees))
	_, isSameRepo := s.Known.Configs[w.repo.configFiles()[0]]
	if len(runs) == 0 || !isSameRepo {
		s.Known.Hooks, _ = w.repo.hooksDir()
		s.Known, err = w.repo.readShared(ctx, s.Known)
		return nil, err
	}
	now, err := w.repo.readShared(ctx, s.Known)
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Concat(w.changedSettings(ctx, s.Known, now), w.changedFiles(s, now)) {
		switch {
		case ended != "" && d.madeBy(ended):
			d.remember()
			if err := d.undo(); err != nil {
				flags = append(flags, fmt.Sprintf("it changed your %s, which rouse could not put back: %s", d.name, model.OneLine(err.Error(), 200)))
			} else {
				flags = append(flags, "it changed your "+d.name+", which rouse has put back")
			}
		case slices.ContainsFunc(runs, d.madeBy):
			d.remember()
		default:
			s.Unexplained = append(s.Unexplained, "your "+d.name+" changed while agents ran; if that was not you, "+d.advice())
		}
	}
	s.Known = now
	return flags, nil
}

func (w *Watch) changedSettings(ctx context.Context, known, now gitSetup) (changed []difference) {
	calls := configCalls{}
	for path, config := range now.Configs {
		before, wasKnown := known.Configs[path]
		if !wasKnown || before.Digest == config.Digest {
			continue
		}
		name, scope := "git setting ", "--local"
		if path != filepath.Join(w.repo.CommonDir, "config") {
			name, scope = "global git setting ", "--global"
		}
		for _, key := range keysOfBoth(before.Values, config.Values) {
			was, is := before.Values[key], config.Values[key]
			if slices.Equal(was, is) {
				continue
			}
			changed = append(changed, difference{
				name:   name + model.OneLine(key, 200),
				madeBy: func(runDir string) bool { return calls.explain(runDir, key, was, is) },
				undo:   func() error { return writeSetting(ctx, path, key, was) },
				remember: func() {
					config.Values[key] = was
					now.Configs[path] = sharedConfig{Values: config.Values}
				},
				advice: func() string { return "see `git config " + scope + " --list`" },
			})
		}
	}
	return changed
}

func (w *Watch) changedFiles(s *watched, now gitSetup) (changed []difference) {
	for _, path := range keysOfBoth(s.Known.Files, now.Files) {
		was, is := s.Known.Files[path], now.Files[path]
		if was.equal(is) {
			continue
		}
		changed = append(changed, difference{
			name: model.OneLine(strings.TrimPrefix(path, w.repo.Root+"/"), 300),
			// A hook that leads into a run's tree is nothing that the person would want.
			madeBy: func(runDir string) bool {
				return s.Trees[runDir] != "" && bytes.Contains(is.Content, []byte(s.Trees[runDir]+"/"))
			},
			undo:     func() error { return was.writeTo(path) },
			remember: func() { now.Files[path] = was },
			advice: func() string {
				kept := filepath.Join(w.repo.CommonDir, "rouse", "earlier-"+filepath.Base(path))
				if was.Mode == 0 {
					return "remove it"
				} else if was.writeTo(kept) != nil {
					return "look it over"
				}
				return "the earlier one is " + kept
			},
		})
	}
	return changed
}

func keysOfBoth[V any](a, b map[string]V) []string {
	return sortedUnion(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
}
