package environ

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/model"
)

// A machine is a folder with a checkout and a tree. In its texts, @ stands for that folder.
type machine struct {
	*testing.T
	dir string
}

// newMachine makes files, given as "NAME=CONTENT" or "NAME->TARGET".
func newMachine(t *testing.T, files ...string) machine {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	m := machine{t, dir}
	for _, file := range m.all(files...) {
		name, content, _ := strings.Cut(file, "=")
		name, target, isLink := strings.Cut(name, "->")
		path := filepath.Join(dir, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o755)
		}
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o755)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m machine) at(text string) string { return strings.ReplaceAll(text, "@", m.dir) }

func (m machine) all(texts ...string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, m.at(text))
	}
	return expanded
}

func (m machine) move() Move {
	return Move{Checkouts: m.all("@/repo", "@/repo/side"), Tree: m.at("@/tree")}
}

func TestVariablesFollowTheTree(t *testing.T) {
	m := newMachine(t, "tree/src/x", "tree/bin/x", "tree/go.work", "tree/.cache/x", "repo/src/x", "repo/side/src/x", "repo-2/src/x",
		"link->repo", "deep->repo/src", "repo/env->@/elsewhere", "elsewhere/x")
	for _, c := range []struct{ given, run, setup string }{
		{given: "PATH=@/repo/bin:/bin::rel:@/repo/.venv/bin", run: "PATH=@/tree/bin:/bin::rel:@/repo/.venv/bin", setup: "PATH=@/tree/bin:/bin::rel:@/tree/.venv/bin"},
		{given: "GOWORK=@/repo/go.work", run: "GOWORK=@/tree/go.work"},
		{given: "ROOT=@/repo/", run: "ROOT=@/tree/"},
		{given: "PYTHONPATH=@/link/src:@/deep:@/repo/side/src:@/repo-2/src", run: "PYTHONPATH=@/tree/src:@/tree/src:@/tree/src:@/repo-2/src"},
		{given: "CFLAGS=-O2 -I@/repo/src", run: "CFLAGS=-O2 -I@/tree/src"},
		{given: "NODE_PATH=@/repo/env", setup: "NODE_PATH=@/tree/env"},
		{given: "GOCACHE=@/repo/src"}, {given: "npm_config_cache=@/repo/src"}, {given: "BUILD=@/repo/.cache"}, {given: "ROUSE_X=@/repo/src"},
		{given: "CODEX_HOME=@/repo/src"}, {given: "HOOKS=@/repo/.git/hooks"}, {given: "URL=file://@/repo/src"}, {given: "OUT=@/repo/../repo-2"},
	} {
		if c.run == "" {
			c.run = c.given
		}
		if c.setup == "" {
			c.setup = c.run
		}
		equal(t, m.move().ForRun(m.all(c.given)), m.at(c.run))
		equal(t, m.move().ForSetup(m.all(c.given)), m.at(c.setup))
	}
	equal(t, m.move().ForSetup(m.all("VIRTUAL_ENV=@/repo/.venv")), m.at("VIRTUAL_ENV=@/tree/.venv"), "PIP_REQUIRE_VIRTUALENV=1")
}

func TestAHomeFolderThatIsTheCheckoutStaysInReach(t *testing.T) {
	m := newMachine(t, "tree/bin/x", "tree/.cargo/config.toml", "repo/x")
	equal(t, m.move().ForSetup(m.all("HOME=@/repo", "CARGO_HOME=@/repo/.cargo", "PATH=@/repo/bin:@/repo/.local/bin")),
		m.all("HOME=@/repo", "CARGO_HOME=@/repo/.cargo", "PATH=@/tree/bin:@/repo/bin:@/repo/.local/bin")...)
}

// venv is a virtual environment with a file among its packages.
func venv(home, file string) []string {
	return []string{home + "/pyvenv.cfg=home = /none/bin", home + "/bin/python", home + "/lib/python3.12/site-packages/" + file}
}

func TestWhatWouldTestTheCheckoutIsRefused(t *testing.T) {
	const pth, ownEnv = "shop.pth=@/repo/src\n", "python -m venv .venv && .venv/bin/pip install -e ."
	inside, outside := []string{"VIRTUAL_ENV=@/repo/.venv", "PATH=@/repo/.venv/bin"}, []string{"VIRTUAL_ENV=@/env", "PATH=@/env/bin"}
	for name, c := range map[string]struct {
		files, env          []string
		setup, check, named string
		work                model.Work
	}{
		"a path file":            {files: venv("repo/.venv", pth), env: inside, check: "pytest", named: `PYTHONPATH="$PWD/src"`},
		"a finder":               {files: venv("env", "__editable___shop_finder.py=MAPPING = {'shop': '@/repo/lib/shop'}"), env: outside, check: "pytest", named: `"$PWD/lib"`},
		"an egg link":            {files: venv("env", "shop.egg-link=@/repo\n."), env: outside, check: "pytest", named: "shop.egg-link"},
		"the user's own site":    {files: []string{"usr/bin/python3", "home/.local/lib/python3.9/site-packages/" + pth}, env: []string{"PATH=@/usr/bin"}, check: "pytest", named: "shop.pth"},
		"pyenv":                  {files: []string{"py/shims/python", "py/version=3.12\n", "py/versions/3.12.1/lib/python3.12/site-packages/" + pth}, env: []string{"PATH=@/py/shims"}, check: "pytest", named: "shop.pth"},
		"one that is named":      {files: venv("home/env", pth), check: "~/env/bin/pytest", named: "shop.pth"},
		"an item's own check":    {files: venv("env", pth), env: outside, work: model.Work{Check: "pytest"}, named: "shop.pth"},
		"a setup for other ends": {files: venv("repo/.venv", pth), env: inside, setup: "npm ci", check: "pytest", named: "shop.pth"},
		"an unused tree's own":   {files: venv("env", pth), env: outside, setup: ownEnv, check: "pytest", named: "shop.pth"},
		"poetry in the active":   {files: venv("env", pth), env: outside, check: "poetry run pytest", named: "shop.pth"},
		"pip in setup":           {env: inside, setup: "python -m pip install -q -e .", named: "pip install -q -e ."},
		"pip in a script":        {files: []string{"repo/up.sh=pip install '.[dev]'"}, env: outside, setup: "sh up.sh", named: "@/env"},
		"pip in a command":       {env: outside, work: model.Work{Run: "pip3 install --editable=./pkg"}, named: "pip3 install"},
		"pip before activation":  {setup: "python -m venv .venv; pip install -e .", named: "pip install"},
		"npm link": {
			files: []string{"repo/cli.js", "n/lib/node_modules/shop->@/repo", "n/bin/shop->../lib/node_modules/shop/cli.js"}, env: []string{"PATH=@/n/bin"}, check: "shop test", named: "n/bin/shop",
		},
		"no check":                {files: venv("env", pth), env: outside},
		"another project":         {files: venv("env", "other.pth=@/other\nimport os\n"), env: outside, check: "pytest"},
		"an environment not used": {files: append(venv("env", "none.txt"), "home/.local/lib/python3.12/site-packages/"+pth), env: outside, check: "pytest"},
		"setup replaces it":       {files: venv("repo/.venv", pth), env: inside, setup: "python -m venv .venv && pip install -e .", check: "pytest"},
		"make replaces it":        {files: append(venv("repo/.venv", pth), "repo/Makefile=dev:\n\tuv sync"), env: inside, setup: "make dev", check: "pytest"},
		"the cure":                {files: venv("env", pth), env: outside, setup: ownEnv, check: ".venv/bin/python -m pytest"},
		"the other cure":          {files: venv("env", pth), env: outside, check: `export PYTHONPATH="$PWD/src"; pytest`},
		"the check makes its own": {files: venv("repo/.venv", pth), env: inside, check: ownEnv + " && .venv/bin/pytest"},
		"uv":                      {files: venv("env", pth), env: outside, check: "uv run pytest"},
		"PYTHONPATH comes first":  {files: venv("env", pth), env: append(outside, "PYTHONPATH=@/repo/src"), check: "pytest"},
		"only dependencies":       {env: outside, setup: "pip install -r ./requirements.txt; cd ."},
		"poetry with none active": {setup: "poetry install", check: "poetry run pytest"},
		"a path within itself":    {files: venv("repo/.venv", "dep.pth=@/repo/.venv/src/dep"), env: inside, check: "pytest"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, append(c.files, "repo/src/x")...)
			err := Vet(m.all("@/repo"), m.at("@/repo"), m.all(append(c.env, "HOME=@/home")...), model.Settings{Setup: c.setup, Check: c.check}, []model.Work{c.work})
			if (err != nil) != (c.named != "") || err != nil && !strings.Contains(err.Error(), m.at(c.named)) {
				t.Errorf("got %v, want a refusal that names %q", err, c.named)
			}
		})
	}
}

func TestACheckMayImportOnlyItsOwnTree(t *testing.T) {
	for target, refused := range map[string]bool{"@/state/mine/src": false, "@/state/other/src": true, "@/repo/src": true, "@/state/gone/src": false} {
		m := newMachine(t, append(venv("state/mine/.venv", "shop.pth="+target), "repo/src/x", "state/mine/src/x", "state/other/src/x")...)
		err := Move{Checkouts: m.all("@/repo"), Tree: m.at("@/state/mine")}.VetCheck(nil, ".venv/bin/pytest", m.at("@/state"))
		if (err != nil) != refused {
			t.Errorf("%s: got %v, want refused: %v", target, err, refused)
		}
	}
}
