package workertest

import (
	"math"

	"rouse/internal/worker"
	"rouse/model"
)

func saves(h *host) {
	tree := h.tree("t", "one")
	first := h.work(h.request(tree, h.base, false), "echo A >a")
	req := h.request(tree, first.Commit, true)
	h.prepare(req)
	own := h.play(req, `echo B >b; git commit -qam own; git rev-parse HEAD; echo '>>>>>>> x' >new; echo >x.log`)
	h.mentions(must(h.worker.Diff(h.ctx, tree, h.base)), "+>>>>>>> x")
	save := saving(req)
	save.Base = h.base
	saved := h.save(save)
	h.equal(saved, worker.Saved{Commit: saved.Commit, Files: []string{"a", "b", "new"}, Changed: true, Committed: true, Markers: []string{"new"}})
	h.equal(h.files(saved.Commit), "a:A b:B new:>>>>>>> x")
	h.sh(h.repo.Root, "git merge-base --is-ancestor "+own+" "+save.Ref)
	h.restart()
	h.equal(h.save(save), saved)

	// Markers count from the base.
	req = h.request(tree, saved.Commit, true)
	h.prepare(req)
	save = saving(req)
	save.Base = h.base
	h.equal(h.save(save), worker.Saved{Commit: saved.Commit, Files: saved.Files, Markers: saved.Markers})
	h.equal(h.work(h.request(tree, saved.Commit, true), `rm -r "$PWD"`).Deleted, true)
}

func conflicts(h *host) {
	theirs := h.commit("echo theirs >b; rm dir/c.go")
	start := h.commit(`printf '<<<<<<< ours\nL\n=======\nR\n>>>>>>> theirs\n' >a`)
	tree := h.tree("t", "one")
	resolve := func(script string, take ...worker.Side) worker.Saved {
		req := h.request(tree, start, false)
		h.prepare(req)
		h.play(req, script)
		save := saving(req)
		save.Conflicts = []model.ConflictFile{{Path: "a"}, {Path: "b", Kind: "binary"}, {Path: "dir/c.go", Kind: "modify/delete"}}
		save.Take = take
		return h.save(save)
	}
	saved := resolve(":")
	h.equal(saved, worker.Saved{Commit: start, Markers: []string{"a"}, Untouched: []string{"b", "dir/c.go"}})
	saved = resolve("echo LR >a; echo mine >b")
	h.equal(saved.Untouched, []string{"dir/c.go"})
	h.equal(saved.Flags, []string{"review how the run resolved the conflict in a, b"})
	saved = resolve("echo LR >a; echo mine >b", worker.Side{Path: "b", Commit: theirs}, worker.Side{Path: "dir/c.go", Commit: theirs})
	h.equal(len(saved.Markers)+len(saved.Untouched), 0)
	h.equal(saved.Files, []string{"a", "b", "dir/c.go"})
	h.equal(h.files(saved.Commit), "a:LR b:theirs")
}

func handouts(h *host) {
	check := h.checking("echo whole log; exit 1")
	h.check(check)
	tree := h.tree("t", "one")
	give := func() worker.PrepareRequest {
		req := h.request(tree, h.base, true)
		req.Handouts = []worker.Handout{
			{Name: "check.txt", Log: check.Run}, {Name: "theirs/a", Commit: h.commit("echo theirs >a"), Path: "a"},
			{Name: "no-file", Commit: h.base, Path: "missing"}, {Name: "no-log", Log: h.run()},
		}
		h.prepare(req)
		return req
	}
	req := give()
	h.equal(h.play(req, "git status --porcelain; cd "+model.HandoutFolder+"; ls; cat check.txt theirs/a"), "check.txt theirs whole log theirs")
	req = h.request(tree, h.base, true)
	h.prepare(req)
	h.play(req, "test ! -e "+model.HandoutFolder)

	req = give()
	h.play(req, "echo A >a; git add -f .; git commit -qm all")
	saved := h.save(saving(req))
	h.equal(saved.Files, []string{"a"})
	h.equal(h.sh(h.repo.Root, "git log --full-history --oneline "+saved.Commit+" -- "+model.HandoutFolder), "")
}

func recycles(h *host) {
	one, two := h.tree("t", "one"), h.tree("t", "two")
	first := h.work(h.request(one, h.base, false), "echo 1 >one; echo >one.log")
	req := h.request(two, h.base, true)
	where := h.prepare(req).Where
	h.play(req, "test ! -e one; test ! -e one.log; echo 2 >two; echo >two.log")
	h.save(saving(req))
	req = h.request(one, first.Commit, true)
	h.sh(where, "echo by hand >b")
	h.prepare(req)
	h.equal(h.play(req, "ls; cat b; git status --porcelain --branch"), "a b dir one b ## "+one.Branch)
	h.equal(h.files(rescueRef(req.Run)), "a:a b:by hand two:2")

	spare := worker.Tree{Graph: h.graph, Name: "supervisor"}
	h.sh(h.prepare(h.request(spare, h.base, false)).Where, "echo x >a; git init -q nested")
	req = h.request(spare, first.Commit, true)
	h.equal(h.sh(h.prepare(req).Where, "ls; cat a; git for-each-ref "+rescueRef(req.Run)), "a b dir one a")
}

func handEdits(h *host) {
	tree := h.tree("t", "one")
	saved := h.work(h.request(tree, h.base, false), "echo A >a; echo built >x.log")
	const look = "cat a b new x.log; git status --porcelain"
	where := h.prepare(h.request(tree, saved.Commit, true)).Where
	h.sh(where, "echo hand >b; echo new >new")
	h.prepare(h.request(tree, h.commit("echo A >a"), true))
	h.equal(h.sh(where, look), "A hand new built M b ?? new")

	newer := h.commit("echo newer >a")
	h.equal(h.prepare(h.request(tree, newer, true)).Flags, []string(nil))
	h.equal(h.sh(where, look+"; git rev-parse HEAD"), "newer hand new built M b ?? new "+newer)

	req := h.request(tree, h.commit("echo clash >b"), true)
	h.mentions(h.prepare(req).Flags, rescueRef(req.Run))
	h.equal(h.sh(where, "cat a b x.log; git status --porcelain"), "a clash built")
	h.equal(h.files(rescueRef(req.Run)), "a:newer b:hand new:new")
}

func keeps(h *host) {
	h.work(h.request(h.tree("t", "one"), h.base, false), "git init -q nested; echo work >nested/file")
	_, err := h.worker.Prepare(h.ctx, h.request(h.tree("t", "two"), h.base, false))
	h.equal(is[*worker.KeptError](err), true)
	h.mentions(err, "nested repository")

	req := h.request(h.tree("u", "three"), h.base, false)
	h.prepare(req)
	h.play(req, "mkdir git~1; echo work >git~1/file")
	_, err = h.worker.Save(h.ctx, saving(req))
	h.equal(is[*worker.KeptError](err), true)
	h.equal(h.files(h.work(h.request(req.Tree, h.base, true), "mv git~1/file .").Commit), "a:a b:b file:work")
}

func fileTimes(h *host) {
	// The loop lets the clock that stamps files move on.
	const build = `touch "$D/build"; until [ "$D/tick" -nt "$D/build" ]; do touch "$D/tick"; done`
	const older = `find a b ! -newer "$D/build"`
	look := func(name string) string {
		return h.sh(h.prepare(h.request(h.tree(name, name), h.base, false)).Where, older)
	}
	h.sh(h.dir, build)
	h.equal(look("t"), "")
	h.work(h.request(h.tree("u", "u"), h.base, false), "echo A >a; "+build)
	h.equal(look("t"), "b")
	h.work(h.request(h.tree("u", "u"), h.base, false), "echo A >a; echo B >b; "+build)
	h.restart()
	h.equal(look("t"), "")
}

func fullDisk(h *host) {
	h.settings.Setup, h.settings.Worktrees.MinFreeBytes = "exit 1", math.MaxInt64
	req := h.request(h.tree("t", "one"), h.base, false)
	_, err := h.worker.Prepare(h.ctx, req)
	h.equal(is[worker.PassingError](err), true)

	req.Settings.Setup = ""
	h.prepare(req)
	h.play(req, "mkdir git~1; echo >git~1/file")
	save := saving(req)
	save.Reserve = math.MaxInt64
	_, err = h.worker.Save(h.ctx, save)
	h.equal(is[worker.PassingError](err), true)

	// A check that an earlier host began with room to spare is run again.
	h.settings = model.DefaultSettings()
	gate, reached := h.gate()
	check := h.checking(`test -e "$D/room" || { ` + gate + "; exit 1; }")
	abandon := h.begin(check)
	open := reached()
	abandon()
	open()
	full := check
	full.Settings.Worktrees.MinFreeBytes = math.MaxInt64
	_, err = h.worker.Check(h.ctx, full, func() {})
	h.equal(is[worker.PassingError](err), true)
	h.sh(h.dir, "touch room")
	h.equal(h.check(check).Passed, true)
}

func releases(h *host) {
	release := func(graph string, dryRun bool) worker.Released {
		return must(h.worker.Release(h.ctx, worker.ReleaseRequest{Graph: graph, RescueRefs: "refs/rouse/g/released/", DryRun: dryRun}))
	}
	h.settings.Setup = "true"
	gate, reached := h.gate()
	abandon := h.begin(h.checking(gate))
	reached()
	abandon()
	edited := h.prepare(h.request(h.tree("t", "one"), h.base, false)).Where
	nested := h.prepare(h.request(h.tree("u", "two"), h.base, false)).Where
	h.sh(h.prepare(h.request(worker.Tree{Graph: h.graph, Name: "land"}, h.base, false)).Where, "echo x >a")
	h.sh(h.prepare(h.request(h.scratch(), "", false)).Where, "touch file")
	h.sh(edited, "echo hand >a")
	h.sh(nested, "git init -q dir")

	h.mentions(release("", false).Kept, "a check runs")
	h.equal(release(h.graph, true), worker.Released{Trees: 3})
	released := release(h.graph, false)
	h.equal(released.Trees, 2)
	h.mentions(released.Kept, "nested repository")
	h.equal(h.files(h.sh(h.repo.Root, "git for-each-ref --format='%(objectname)' refs/rouse/g/released")), "a:hand b:b")
	h.sh(nested, "rm -rf dir/.git")
	h.equal(release(h.graph, false), worker.Released{Trees: 1})
	h.equal(release("", true), worker.Released{Trees: 1})
	h.equal(release("", false), worker.Released{Trees: 1})
	h.equal(release(h.graph, false), worker.Released{})
	h.equal(h.sh(h.dir, "ls -A state/rouse; git -C repo worktree list | grep -c ."), "1")
}
