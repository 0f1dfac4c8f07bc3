package lab

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
)

// compactionCues are how the programs word a request for a summary.
var compactionCues = []string{"create a detailed summary of the conversation", "CONTEXT CHECKPOINT COMPACTION", "Create a new anchored summary"}

// wireRequest has the fields of all four formats, which do not collide.
type wireRequest struct {
	Model                     string
	Stream                    bool
	Messages, Input, Contents []wireItem
	Tools                     []wireTool
	Text                      struct{ Format json.RawMessage }
}

type wireTool struct {
	Name                 string
	Function             struct{ Name string }
	FunctionDeclarations []wireTool
}

// wireItem is a message, or a part of one.
type wireItem struct {
	Type, Role, Text       string
	Content, Output, Parts wireItems
	FunctionResponse       json.RawMessage
	// Task is what Codex gives a subagent.
	Task string `json:"encrypted_content"`
}

// wireItems is a list of parts, or a string that stands for one.
type wireItems []wireItem

func (items *wireItems) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]wireItem)(items))
	}
	*items = make(wireItems, 1)
	return json.Unmarshal(data, &(*items)[0].Text)
}

func (items wireItems) text() string {
	var all strings.Builder
	for _, item := range items {
		all.WriteString(item.Text)
	}
	return all.String()
}

func parseRequest(r *http.Request, body []byte) (Request, error) {
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	named, _, _ := strings.Cut(path.Base(r.URL.Path), ":") // as Gemini does
	request := Request{Model: cmp.Or(wire.Model, named), Body: string(body), stream: wire.Stream || strings.Contains(r.URL.Path, ":stream")}
	request.addTools(wire.Tools)
	request.addItems("", slices.Concat(wire.Messages, wire.Input, wire.Contents))
	// Codex describes its tools inside the input, and asks for a title by schema.
	request.aside = len(wire.Input) == 0 && len(request.Tools) == 0 || wire.Text.Format != nil
	request.Compaction = r.Header.Get("x-deepseek-harness-compact") != "" || slices.ContainsFunc(compactionCues, request.Mentions)
	return request, nil
}

func (r *Request) addTools(tools []wireTool) {
	for _, tool := range tools {
		if name := tool.Name + tool.Function.Name; name != "" {
			r.Tools = append(r.Tools, name)
		}
		r.addTools(tool.FunctionDeclarations)
	}
}

func (r *Request) addItems(role string, items []wireItem) {
	for _, item := range items {
		switch {
		case item.Role == "tool" || item.Type == "tool_result" || item.Output != nil || item.FunctionResponse != nil:
			r.Results = append(r.Results, item.Content.text()+item.Output.text()+string(item.FunctionResponse))
		case item.Task != "":
			r.Prompts = append(r.Prompts, item.Task)
		case item.Type == "agent_message":
			r.addItems("", item.Content)
		case item.Role != "":
			r.addItems(item.Role, slices.Concat(item.Content, item.Parts))
		case role == "user" && item.Text != "":
			r.Prompts = append(r.Prompts, item.Text)
		}
	}
}
