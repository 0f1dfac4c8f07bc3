package plan

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rouse/model"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
)

var update = flag.Bool("update", false, "rewrite the JSON Schemas in docs/schema")

const docs = "../../docs"

func page(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(docs, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func examples(t testing.TB, name string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page(t, name), -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no examples", name)
	}
	return blocks
}

// valueSchemas describes the values that have a syntax or a range of their own.
func valueSchemas() map[reflect.Type]*jsonschema.Schema {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}} }
	schemas := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[string]():   text(),
		reflect.TypeFor[shell]():    text(),
		reflect.TypeFor[[]string](): {Types: append(text().Types, "array"), Items: text()},
		reflect.TypeFor[runsOn]():   {Type: "string", Pattern: `^[a-z0-9_][a-z0-9_-]*$`},
		reflect.TypeFor[when]():     {Enum: []any{"succeeded", "settled"}},
		reflect.TypeFor[duration](): {Type: "string", Pattern: `^([0-9]+(\.[0-9]+)? *(ms|s|m|h) *)+$`},
		reflect.TypeFor[size]():     {Types: []string{"string", "integer"}, Pattern: "^0$|" + sizePattern, Minimum: new(0.0), Maximum: new(0.0)},
		reflect.TypeFor[rate]():     {Type: "number", Minimum: new(0.0), Maximum: new(float64(maxRate))},
		reflect.TypeFor[dollars]():  {Type: "number", ExclusiveMinimum: new(0.0), Maximum: new(float64(maxDollars))},
	}
	for _, count := range []bounded{attemptCount(0), jobCount(0), retryCount(0), repairCount(0), treeCount(0), turnCount(0), tokenCount(0)} {
		least, most := count.bounds()
		schemas[reflect.TypeOf(count)] = &jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))}
	}
	listing, _ := jsonschema.For[listingFile](&jsonschema.ForOptions{TypeSchemas: schemas}) // the plan's own schema has the same types
	schemas[reflect.TypeFor[eachFile]()] = &jsonschema.Schema{Types: append(text().Types, "array", "object"), AnyOf: []*jsonschema.Schema{schemas[reflect.TypeFor[[]string]()].CloneSchemas(), listing}}
	schemas[reflect.TypeFor[bestOfFile]()] = &jsonschema.Schema{Types: []string{"integer", "array"}, AnyOf: []*jsonschema.Schema{
		schemas[reflect.TypeFor[attemptCount]()].CloneSchemas(), {Type: "array", Items: text(), MinItems: new(2), MaxItems: new(model.MaxAttempts)},
	}}
	return schemas
}

func schemaFor[File any](t *testing.T, title string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[File](&jsonschema.ForOptions{TypeSchemas: valueSchemas()})
	if err != nil {
		t.Fatal(err)
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

func planSchema(t *testing.T) *jsonschema.Schema {
	schema := schemaFor[planFile](t, "rouse plan")
	work := schema.Properties["work"]
	work.Type, work.Types, work.MinItems = "array", nil, new(1)
	work.Items.OneOf = []*jsonschema.Schema{{Required: []string{"prompt"}}, {Required: []string{"run"}}}
	return schema
}

func settingsSchema(t *testing.T) *jsonschema.Schema { return schemaFor[settingsFile](t, SettingsFile) }

func TestSchemasAreCurrent(t *testing.T) {
	t.Parallel()
	for name, schema := range map[string]*jsonschema.Schema{"schema/plan.json": planSchema(t), "schema/settings.json": settingsSchema(t)} {
		text, err := json.MarshalIndent(schema, "", "  ")
		equal(t, err, nil)
		want := string(text) + "\n"
		if *update {
			write(t, docs, name, want)
		}
		if page(t, name) != want {
			t.Errorf("docs/%s is stale; run go test ./internal/plan -update", name)
		}
	}
}

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var document any
	equal(t, yaml.Load([]byte(text), &document), nil)
	return resolved.Validate(document)
}

func TestExamplesLoadAndFitTheSchemas(t *testing.T) {
	t.Parallel()
	for _, example := range slices.Concat(examples(t, "plans.md"), examples(t, "judging.md"), examples(t, "../README.md")) {
		wantRunnable(t, mustLoad(t, example, defaults()).Work)
		equal(t, validate(t, planSchema(t), example), nil)
	}
	for _, example := range append(examples(t, "settings.md"), examples(t, "agents.md")...) {
		mustSettings(t, t.TempDir(), example)
		equal(t, validate(t, settingsSchema(t), example), nil)
	}
}

func TestThePlanSchemaCatchesMistakes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"run: x\n  promt: x", "run: x\n  prompt: x", "run: x\n  timeout: 30", "run: x\n  retries: -1", "when: settled"} {
		if validate(t, planSchema(t), item+"  "+text) == nil {
			t.Errorf("the schema accepts %q", text)
		}
	}
}

func keysOf(schema *jsonschema.Schema) map[string]*jsonschema.Schema {
	keys := map[string]*jsonschema.Schema{}
	if schema == nil {
		return keys
	}
	for key, value := range schema.Properties {
		keys[key] = value
		for _, inner := range []*jsonschema.Schema{value, value.Items, value.AdditionalProperties} {
			maps.Copy(keys, keysOf(inner))
		}
	}
	return keys
}

func TestEveryKeyIsDocumented(t *testing.T) {
	t.Parallel()
	manual := page(t, "plans.md") + page(t, "settings.md")
	for _, schema := range []*jsonschema.Schema{planSchema(t), settingsSchema(t)} {
		for key := range keysOf(schema) {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("the manual lacks the key %s", key)
			}
		}
	}
}
