package dsh

import (
	"encoding/json"
	"fmt"

	"rouse/harness"
)

// patchRow is an entry of a patch file, which is YAML and so may be JSON.
type patchRow struct {
	ID       string      `json:"id,omitempty"`
	Name     string      `json:"name,omitempty"`
	Disabled bool        `json:"disabled,omitempty"`
	Config   *toolServer `json:"config,omitempty"`
	Insert   []patchRow  `json:"insert,omitempty"`
}

type toolServer struct {
	Name      string                `json:"serverName"`
	Transport string                `json:"transport"`
	Command   string                `json:"command"`
	Args      []string              `json:"args"`
	Env       map[string]expression `json:"env"`
	Required  bool                  `json:"failOnStartupError"`
}

// expression is JavaScript that dsh evaluates as it loads a patch: YAML's !!js.
type expression struct {
	Code string `json:"__jsExpr"`
}

// toolRows attach rouse's tools, in place of any that the person registered by
// hand: dsh does not start with two servers of one name.
func toolRows(tools, env []string) []patchRow {
	server := &toolServer{harness.ToolServer, "stdio", tools[0], tools[1:], map[string]expression{}, true}
	for _, name := range harness.EnvNames(env) {
		quoted, _ := json.Marshal(name)
		server.Env[name] = expression{fmt.Sprintf("process.env[%s] ?? ''", quoted)}
	}
	return []patchRow{
		{ID: harness.ToolServer, Disabled: true},
		{Insert: []patchRow{{ID: "rouse-tools", Name: "@deepseek-ai/dsh-mcp-client", Config: server}}},
	}
}
