package serve

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rouse/executor"
	"rouse/executor/git"
	"rouse/internal/fleet/packs"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// A mirror is the worker's side of one host's repository: a checkout with no files.
type mirror struct {
	packs.Repo
	id, graphs string
	machine    *worker.Machine

	mu sync.Mutex
	// preparing has the latest preparation of each tree, and checking the latest call about each check.
	preparing map[string]*preparation
	checking  map[worker.Run]*context.CancelFunc
}

func (s *server) mirror(ctx context.Context, header wire.Header) (*mirror, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.mirrors[header.Repo]; m != nil {
		return m, nil
	}
	dir := within(s.disk.dir, header.Repo)
	root := filepath.Join(dir, mirrorFolder)
	if _, err := os.Stat(root); err != nil {
		if err := makeMirror(ctx, root, header.ObjectFormat); err != nil {
			return nil, err
		}
	}
	repo, err := executor.Locate(root)
	if err != nil {
		return nil, err
	}
	s.mirrors[header.Repo] = &mirror{
		Repo: packs.Repo{Dir: repo.CommonDir}, id: header.Repo, graphs: filepath.Join(dir, graphsFolder), machine: worker.NewMachine(repo),
		preparing: map[string]*preparation{}, checking: map[worker.Run]*context.CancelFunc{},
	}
	return s.mirrors[header.Repo], nil
}

// within is the folder of that name in dir, whatever the name holds.
func within(dir, name string) string { return filepath.Join(dir, cmp.Or(model.Slug(name), "-")) }

func makeMirror(ctx context.Context, root, objectFormat string) error {
	draft := root + ".draft"
	if err := cmp.Or(os.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if err := git.Plumbing(draft).Run(ctx, "init", "--quiet", "--template=", "--object-format="+objectFormat); err != nil {
		return err
	}
	// A run may commit on a machine where nobody has a name. Landing makes new commits in any case.
	made := &mirror{Repo: packs.Repo{Dir: filepath.Join(draft, ".git")}}
	if err := made.writeFile("config", made.File("config")+"[user]\n\tname = rouse\n\temail = rouse@localhost\n[gc]\n\tauto = 0\n"); err != nil {
		return err
	}
	return os.Rename(draft, root)
}

// sentRefs begins the refs that keep what the host has sent for a graph.
func sentRefs(graph string) string { return "refs/sent/" + model.NewID("", graph) }

// lastSent outlasts the graphs, so that the next needs only what is new.
const lastSent = "refs/sent/last"

func (m *mirror) lacks(ctx context.Context, needs wire.Needs) (stock wire.Stock, err error) {
	if needs.Checkout != "" {
		_, err := os.Stat(m.checkout(needs.Graph, needs.Checkout))
		stock.LacksCheckout = err != nil
	}
	_, stock.LacksCommits, err = m.Sort(ctx, needs.Commits)
	return stock, err
}

func (c *request) survey(ctx context.Context, needs wire.Needs) (wire.Stock, error) {
	stock, err := c.lacks(ctx, needs)
	if err != nil {
		return stock, err
	}
	recent, err := c.Git().Output(ctx, "rev-list", "--max-count=500", "--glob=refs/sent", "--glob=refs/rouse")
	stock.Has, stock.Shallow = strings.Fields(recent), c.File("shallow")
	return stock, err
}

func (c *request) take(ctx context.Context, shipment wire.Shipment) (bool, error) {
	bucket, err := c.server.packs(ctx)
	if err != nil {
		return false, err
	}
	// With both lists, each commit here has its parents or is listed, before the pack and after.
	shallow := slices.Compact(slices.Sorted(strings.Lines(c.File("shallow") + shipment.Shallow)))
	if err := cmp.Or(c.writeFile("shallow", strings.Join(shallow, "")), c.writeFile("info/exclude", shipment.Exclude)); err != nil {
		return false, err
	}
	if err := bucket.Receive(ctx, c.Repo, shipment.Parcel, packs.FromHost); err != nil {
		return false, cmp.Or(c.machine.Excuse(err, c.graphs, 0), err)
	}
	var updates []string
	for _, commit := range shipment.Commits {
		updates = append(updates, "update "+sentRefs(shipment.Graph)+"/"+commit+" "+commit)
	}
	if err := cmp.Or(c.writeFile("shallow", shipment.Shallow), c.updateRefs(ctx, updates)); err != nil {
		return false, err
	}
	// Each pack slows each git a little.
	const manyPacks = 50
	if files, _ := os.ReadDir(filepath.Join(c.Dir, "objects", "pack")); len(files) > 3*manyPacks {
		_ = c.Git().Run(ctx, "repack", "-d", "-q", "-n", "--geometric=2") // the next may succeed
	}
	return true, nil
}

func (m *mirror) updateRefs(ctx context.Context, updates []string) error {
	return m.Git().Config("core.packedRefsTimeout=10000").Input("\n", updates...).Run(ctx, "update-ref", "--stdin")
}

// writeFile removes a file that is to be empty, since git goes by whether there is one.
func (m *mirror) writeFile(name, content string) error {
	path := filepath.Join(m.Dir, name)
	switch content {
	case m.File(name):
		return nil
	case "":
		return os.Remove(path)
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), sys.ReplaceFile(path, func(draft *os.File) error {
		_, err := draft.WriteString(content)
		return err
	}))
}

func (c *request) give(ctx context.Context, selection packs.Selection) (packs.Parcel, error) {
	bucket, err := c.server.packs(ctx)
	if err != nil {
		return packs.Parcel{}, err
	}
	return bucket.Send(ctx, c.Repo, selection)
}

// rescued lists the refs in which work may have been kept, by the call that names ref or by one whose answer was lost.
func (m *mirror) rescued(ctx context.Context, ref string) ([]packs.Ref, error) {
	if ref == "" {
		return nil, nil
	}
	return m.Refs(ctx, ref, model.RescueRefs(wire.GraphOf(ref)), wire.GraphRefs(ref)+"/kept", wire.KeptRefs)
}

func (c *request) forget(ctx context.Context, graph wire.Forgetting) (bool, error) {
	sent, sentErr := c.Refs(ctx, sentRefs(graph.Graph))
	branches, err := c.Refs(ctx, "refs/heads/rouse/"+wire.GraphOf(graph.RescueRefs)+"/work")
	if err := errors.Join(sentErr, err); err != nil {
		return false, err
	}
	var updates []string
	if len(sent) > 0 {
		updates = append(updates, "update "+lastSent+" "+sent[0].Commit)
	}
	for _, ref := range slices.Concat(graph.Refs, sent, branches) {
		updates = append(updates, "delete "+ref.Name+" "+ref.Commit)
	}
	if err := c.updateRefs(ctx, updates); err != nil {
		return false, err
	}
	// With no graph left, nothing else is at work here that git's upkeep could disturb.
	if graphs, _ := os.ReadDir(c.graphs); len(graphs) == 0 {
		_ = c.Git().Config("gc.auto=1000", "gc.autoDetach=false").Run(ctx, "gc", "--auto", "--quiet") // the next may succeed
	}
	return true, nil
}
