// Package plan reads the two files that people write: plans and rouse.yaml.
//
// A file is parsed into YAML nodes (parse.go), decoded into structs that mirror
// its keys (decode.go, values.go), then checked and turned into model types.
// Any step reports the first mistake as "file:line: message".
package plan

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rouse/model"
)

// planFile is a plan as it is written. Its tags also make the JSON Schema.
type planFile struct {
	origin
	Schema string     `json:"$schema,omitempty" jsonschema:"Where an editor finds this schema. rouse ignores it."`
	Graph  string     `json:"graph,omitempty" jsonschema:"The graph's name. The default is the file's name without its extension."`
	Base   string     `json:"base,omitempty" jsonschema:"The git revision that work starts from. The default is HEAD."`
	Work   []itemFile `json:"work" jsonschema:"The work items, in any order."`
	overridable
}

// Load reads a plan (YAML or JSON; "-" is standard input) and applies its
// overrides to settings.
func Load(path string, settings model.Settings) (model.Plan, error) {
	source, name := os.Stdin, "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return model.Plan{}, report(model.InvalidInput, path, err)
		}
		defer file.Close()
		source, name = file, path
	}
	plan, err := readPlan(source, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), settings)
	return plan, report(model.InvalidInput, name, err)
}

func readPlan(source io.Reader, defaultGraph string, settings model.Settings) (model.Plan, error) {
	file := planFile{overridable: overridableOf(settings)}
	if err := read(source, "a plan", &file); err != nil {
		return model.Plan{}, err
	}
	plan := model.Plan{GraphID: cmp.Or(file.Graph, defaultGraph), Base: file.Base, Settings: settings}
	if err := file.check(plan.GraphID); err != nil {
		return model.Plan{}, err
	}
	if err := file.applyTo(&plan.Settings, file.origin); err != nil {
		return model.Plan{}, err
	}
	plan.NoCheck, plan.Settings.NoCheck = plan.Settings.NoCheck, false
	var err error
	if plan.Work, err = expand(file.Work, plan.Settings); err != nil {
		return model.Plan{}, err
	}
	return plan, nil
}

func (f planFile) check(graphID string) error {
	if err := model.CheckID("the graph's name", graphID); err != nil {
		return f.at("graph").errorf("%v; choose another with graph: NAME", err)
	}
	if strings.HasPrefix(f.Base, "-") || f.Base != "" && model.CheckID("base", f.Base) != nil {
		return f.at("base").errorf("base %s is not a git revision; give a branch, tag or commit", quote(f.Base))
	}
	if len(f.Work) == 0 {
		return f.at("work").errorf("the plan has no work; list items under work:, each with an id and a prompt or a run")
	}
	return nil
}
