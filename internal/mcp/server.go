// Package mcp is the supervisor's front door: three tools over MCP.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/model"
	"rouse/model/prompt"
)

// anonymous is the session of callers that have no --session and are no known program.
const anonymous = "mcp"

// Options configure the server.
type Options struct {
	Version string
	// SessionID is the calling session, if whoever registered the server knows it.
	SessionID string
	Env       []string
	// Connect returns the host and the user's checkout, at each call.
	Connect func() (host api.Host, dir string, err error)
}

// NewServer offers the tools and the guidance, whether or not there is a host.
func NewServer(options Options) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "rouse", Version: options.Version}, &sdk.ServerOptions{Instructions: prompt.Guidance})
	server.AddPrompt(&sdk.Prompt{Name: "orchestration:graph", Description: "How to supervise a graph of coding agents"},
		func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: prompt.Guidance}}}}, nil
		})
	addTool(server, options, view, &sdk.Tool{
		Name: "view_agent_graph", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		Description: "Show your graph of coding agents: each item's status, why it waits, its operator and the start of its summary, " +
			"and the agents on offer. A long view comes in pages: pass nextCursor back as cursor. Do not call it to wait for work: yield instead.",
	})
	addTool(server, options, update, &sdk.Tool{
		Name: "update_agent_graph",
		Description: "Add work to your graph of coding agents, stop some, or finish. An update is stored whole or refused whole, " +
			"and returns at once with the first page of the view. After adding work, call yield_agent_graph.",
	})
	addTool(server, options, yield, &sdk.Tool{
		Name: "yield_agent_graph",
		Description: "Ask to be woken when the graph has something for you to judge. It returns at once: end your turn after it. " +
			"The wake comes as a new message once you are idle, however long that takes.",
	})
	return server
}

func view(ctx context.Context, host api.Host, caller api.Caller, in viewInput) (prompt.Page, error) {
	caller.GraphID = in.GraphID
	return host.View(ctx, api.ViewRequest{Caller: caller, Cursor: in.Cursor, WorkID: in.WorkID})
}

func update(ctx context.Context, host api.Host, caller api.Caller, in updateInput) (api.Scheduled, error) {
	change, err := in.change()
	if err != nil {
		return api.Scheduled{}, err
	}
	caller.GraphID = in.GraphID
	return host.Schedule(ctx, api.ScheduleRequest{Caller: caller, Change: change, Key: in.IdempotencyKey})
}

func yield(ctx context.Context, host api.Host, caller api.Caller, in yieldInput) (model.Yielded, error) {
	const yearMs = 365 * 24 * 3600 * 1000
	in.Reason = strings.TrimSpace(in.Reason)
	if err := cmp.Or(checkChoice("wakeOn", in.WakeOn), checkOptionalReason("reason", in.Reason)); err != nil {
		return model.Yielded{}, err
	}
	if min(in.DueInMs, in.RecurMs) < 0 || max(in.DueInMs, in.RecurMs) > yearMs {
		return model.Yielded{}, invalid("dueInMs and recurMs must be positive, and at most a year")
	}
	caller.GraphID = in.GraphID
	return host.Yield(ctx, api.YieldRequest{Caller: caller, Yield: model.Yield{
		OnAny: in.WakeOn == "any", Reason: in.Reason,
		In: time.Duration(in.DueInMs) * time.Millisecond, Every: time.Duration(in.RecurMs) * time.Millisecond,
	}})
}

type handler[In, Out any] func(context.Context, api.Host, api.Caller, In) (Out, error)

// addTool reads the arguments itself, and not through the SDK's validation, so
// that every failure reads "[code] message".
func addTool[In, Out any](server *sdk.Server, options Options, handle handler[In, Out], tool *sdk.Tool) {
	tool.InputSchema = schemaFor[In]()
	server.AddTool(tool, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		out, err := call(ctx, options, request, handle)
		if err != nil {
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: describe(err)}}}, nil
		}
		text, err := json.Marshal(out)
		return &sdk.CallToolResult{StructuredContent: json.RawMessage(text), Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, err
	})
}

func call[In, Out any](ctx context.Context, options Options, request *sdk.CallToolRequest, handle handler[In, Out]) (out Out, err error) {
	// A panic would end the server, and an agent does not start it again.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("rouse failed: %v", cause)
		}
	}()
	host, dir, err := options.Connect()
	if err != nil {
		return out, model.Errorf(model.Unavailable, "%v", err)
	}
	in, err := decode[In](request.Params.Arguments)
	if err != nil {
		return out, err
	}
	caller, err := identify(ctx, options, host, dir, request)
	if err != nil {
		return out, err
	}
	return handle(ctx, host, caller, in)
}

func decode[In any](arguments json.RawMessage) (in In, err error) {
	if len(arguments) == 0 {
		return in, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return in, invalid("%s cannot be a JSON %s; see the tool's schema", cmp.Or(wrong.Field, "the input"), wrong.Value)
	} else if err != nil {
		return in, invalid("%s; see the tool's schema", strings.TrimPrefix(err.Error(), "json: "))
	}
	return in, nil
}

// identify works out who calls, and tells the host how to wake them.
func identify(ctx context.Context, options Options, host api.Host, dir string, request *sdk.CallToolRequest) (api.Caller, error) {
	caller := api.Caller{SessionID: cmp.Or(options.SessionID, anonymous), Dir: dir, Env: options.Env}
	seen := programs.Call{Session: options.SessionID, Env: options.Env, Dir: dir, Tool: request.Params.Name, Arguments: request.Params.Arguments}
	if client := request.ClientInfo(); client != nil {
		seen.Client = client.Name
	}
	seen.Meta, _ = json.Marshal(request.Params.Meta) // it came from JSON
	session, known := programs.Identify(ctx, seen)
	if !known {
		return caller, nil
	}
	if caller.SessionID = session.ID; session.Format == "" {
		return caller, model.Errorf(model.NotRootSession, "you are a subagent; only the conversation that started you can supervise a graph")
	}
	return caller, host.AddSession(ctx, api.SessionRequest{Session: session, FromToolCall: true})
}

func describe(err error) string {
	code := model.CodeOf(err)
	if code == "" || code == model.MalformedState {
		code = model.Unavailable
	}
	return model.Head(fmt.Sprintf("[%s] %v", code, err), prompt.MaxReplyBytes)
}

func schemaFor[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // the input types are fixed, and tested
	}
	refine("", schema)
	return schema
}

// refine adds the choices and limits, and drops null as a type, which some
// providers refuse.
func refine(field string, schema *jsonschema.Schema) {
	if len(schema.Types) == 2 {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	for _, choice := range choices[field] {
		schema.Enum = append(schema.Enum, choice)
	}
	if most, ok := mostItems[field]; ok {
		schema.MaxItems = &most
	}
	for name, property := range schema.Properties {
		refine(name, property)
	}
	if schema.Items != nil {
		refine("", schema.Items)
	}
	if field == "addWork" {
		schema.Items.AdditionalProperties = nil
	}
}
