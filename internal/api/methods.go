package api

import (
	"context"
	"encoding/json"

	"rouse/model"
)

// methods is the server's side of [Host]. The client's side follows it.
func methods(h Host) map[string]method {
	return map[string]method{
		"Graphs":        noArgs(h.Graphs),
		"Status":        handle(h.Status),
		"Detail":        handle(h.Detail),
		"Diff":          handle(diffAsBytes(h)),
		"Output":        handle(outputAsBytes(h)),
		"Events":        handle(h.Events),
		"Sessions":      noArgs(h.Sessions),
		"CheckStore":    noArgs(h.CheckStore),
		"BackUpStore":   noResult(h.BackUpStore),
		"Watch":         handle(h.Watch),
		"Run":           handle(h.Run),
		"Do":            handle(h.Do),
		"Collect":       handle(h.Collect),
		"AddSession":    noResult(h.AddSession),
		"RemoveSession": noResult(h.RemoveSession),
		"View":          handle(h.View),
		"Schedule":      handle(h.Schedule),
		"Yield":         handle(h.Yield),
	}
}

var _ Host = (*Client)(nil)

func (c *Client) Graphs(ctx context.Context) ([]model.Overview, error) {
	return read[[]model.Overview](ctx, c, "Graphs", none{})
}

func (c *Client) Status(ctx context.Context, ref model.WorkRef) (model.Snapshot, error) {
	return read[model.Snapshot](ctx, c, "Status", ref)
}

func (c *Client) Detail(ctx context.Context, ref model.WorkRef) (model.Detail, error) {
	return read[model.Detail](ctx, c, "Detail", ref)
}

func (c *Client) Diff(ctx context.Context, ref model.WorkRef) (string, error) {
	patch, err := read[[]byte](ctx, c, "Diff", ref)
	return string(patch), err
}

func (c *Client) Output(ctx context.Context, req model.OutputRequest) (model.Output, error) {
	raw, err := read[rawOutput](ctx, c, "Output", req)
	raw.Output.Text = string(raw.Text)
	return raw.Output, err
}

func (c *Client) Events(ctx context.Context, req EventsRequest) (Events, error) {
	return read[Events](ctx, c, "Events", req)
}

func (c *Client) Sessions(ctx context.Context) ([]model.SessionView, error) {
	return read[[]model.SessionView](ctx, c, "Sessions", none{})
}

func (c *Client) CheckStore(ctx context.Context) (string, error) {
	return read[string](ctx, c, "CheckStore", none{})
}

func (c *Client) BackUpStore(ctx context.Context, path string) error {
	return errorOf(write[none](ctx, c, "BackUpStore", path))
}

func (c *Client) Watch(ctx context.Context, req model.WatchRequest) (model.Frame, error) {
	return read[model.Frame](ctx, c, "Watch", req)
}

func (c *Client) Run(ctx context.Context, req RunRequest) (model.Receipt, error) {
	return write[model.Receipt](ctx, c, "Run", req)
}

func (c *Client) Do(ctx context.Context, command model.Command) (model.Receipt, error) {
	return write[model.Receipt](ctx, c, "Do", command)
}

func (c *Client) Collect(ctx context.Context, req CollectRequest) (Collected, error) {
	return write[Collected](ctx, c, "Collect", req)
}

func (c *Client) AddSession(ctx context.Context, req SessionRequest) error {
	return errorOf(write[none](ctx, c, "AddSession", req))
}

func (c *Client) RemoveSession(ctx context.Context, id string) error {
	return errorOf(write[none](ctx, c, "RemoveSession", id))
}

func (c *Client) View(ctx context.Context, req ViewRequest) (model.Page, error) {
	return read[model.Page](ctx, c, "View", req)
}

func (c *Client) Schedule(ctx context.Context, req ScheduleRequest) (Scheduled, error) {
	return write[Scheduled](ctx, c, "Schedule", req)
}

func (c *Client) Yield(ctx context.Context, req YieldRequest) (model.Yielded, error) {
	return write[model.Yielded](ctx, c, "Yield", req)
}

func errorOf(_ none, err error) error { return err }

type method func(context.Context, json.RawMessage) (any, error)

func handle[In, Out any](f func(context.Context, In) (Out, error)) method {
	return func(ctx context.Context, args json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, model.Errorf(model.InvalidInput, "the host cannot read the request: %v", err)
		}
		return f(ctx, in)
	}
}

func noArgs[Out any](f func(context.Context) (Out, error)) method {
	return handle(func(ctx context.Context, _ none) (Out, error) { return f(ctx) })
}

func noResult[In any](f func(context.Context, In) error) method {
	return handle(func(ctx context.Context, in In) (none, error) { return none{}, f(ctx, in) })
}

func diffAsBytes(h Host) func(context.Context, model.WorkRef) ([]byte, error) {
	return func(ctx context.Context, ref model.WorkRef) ([]byte, error) {
		patch, err := h.Diff(ctx, ref)
		return []byte(patch), err
	}
}

func outputAsBytes(h Host) func(context.Context, model.OutputRequest) (rawOutput, error) {
	return func(ctx context.Context, req model.OutputRequest) (rawOutput, error) {
		output, err := h.Output(ctx, req)
		return rawOutput{output, []byte(output.Text)}, err
	}
}
