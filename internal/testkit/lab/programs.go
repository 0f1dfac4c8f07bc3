package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rouse/harness/programs"
	"rouse/model"
)

const dummyKey = "dummy-key-for-the-lab-00000"

// Names lists the agents of a lab: every program that rouse knows.
var Names = slices.Sorted(maps.Keys(programs.Known()))

// Agent returns the agent of one of [Names].
func Agent(name string) model.Agent { return programs.Known()[name] }

// Settings is the `agents` key of a rouse.yaml that defines all of [Names].
func Settings() string {
	lines := []string{"agents:"}
	for _, name := range Names {
		lines = append(lines, fmt.Sprintf("  %s: %s", name, encode(Agent(name))))
	}
	return strings.Join(lines, "\n") + "\n"
}

// programEnv points each program at the model, and turns off whatever else it
// would fetch or report.
func (l *Lab) programEnv() []string {
	return []string{
		"DO_NOT_TRACK=1",
		"ANTHROPIC_BASE_URL=" + l.URL, "ANTHROPIC_API_KEY=" + dummyKey, "CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
		"LAB_API_KEY=" + dummyKey,
		"DEEPSEEK_BASE_URL=" + l.URL, "DEEPSEEK_API_KEY=" + dummyKey, "DSH_TELEMETRY_DISABLED=1",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_PURE=1",
		"npm_config_offline=true", "npm_config_registry=" + l.URL,
		"GOOGLE_GEMINI_BASE_URL=" + l.URL, "GEMINI_API_KEY=" + dummyKey, "GEMINI_MODEL=gemini-2.5-flash",
		"METADATA_SERVER_DETECTION=none",
	}
}

const codexConfig = `model_provider = "lab"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_updates = false

[model_providers.lab]
name = "lab"
base_url = "%s/v1"
env_key = "LAB_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

// OpenCode is made to ask before a command, so that tests have a request to answer.
const openCodeConfig = `{
  "autoupdate": false, "share": "disabled", "enabled_providers": ["lab"],
  "model": "lab/m", "small_model": "lab/m", "permission": {"bash": "ask"},
  "provider": {"lab": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
    "models": {"m": {"limit": {"context": 100000, "output": 4000}}, "other": {}}
  }}
}`

const geminiConfig = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
  "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
  "tools": {"useRipgrep": false}, "security": {"auth": {"selectedType": "gemini-api-key"}}
}`

// Trust writes the programs' settings, under which an interactive start in the
// trusted folders, and no other, shows no dialog.
func (l *Lab) Trust(trusted ...string) {
	codex, projects := fmt.Sprintf(codexConfig, l.URL), object{}
	for _, dir := range trusted {
		codex += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
		projects[dir] = object{"hasTrustDialogAccepted": true}
	}
	l.WriteFile(".codex/config.toml", codex)
	l.WriteFile(".claude.json", encode(object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{dummyKey[len(dummyKey)-20:]}},
		"projects":               projects,
	}))
	l.WriteFile(".config/opencode/opencode.json", fmt.Sprintf(openCodeConfig, l.URL))
	l.WriteFile(".gemini/settings.json", geminiConfig)
}

// object is JSON in somebody else's format, written once and never read back.
type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
