package dsh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/delivery"
	"rouse/harness/tail"
	"rouse/model"
)

const (
	webTimeout   = 30 * time.Second
	maxWebAnswer = 32 << 20
)

// webClient takes no proxy from the environment and follows no redirect.
var webClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type webRequest struct {
	Type    string     `json:"type"`
	RPCID   string     `json:"rpcId"`
	Method  string     `json:"method"`
	Payload webPayload `json:"payload"`
}

// webPayload has the parameters of every method that sessions need.
type webPayload struct {
	SessionID string          `json:"sessionId,omitempty"`
	Mode      string          `json:"mode,omitempty"`
	Content   []webText       `json:"content,omitempty"`
	ItemID    string          `json:"itemId,omitempty"`
	Action    json.RawMessage `json:"action,omitempty"`
	Args      *webCommand     `json:"args,omitempty"`
}

type webText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type webCommand struct {
	AgentID string    `json:"agentId"`
	Line    string    `json:"line"`
	Images  [0]string `json:"images"`
}

type webAnswer struct {
	Result struct {
		OK    bool
		Error turnFailure
		Value webValue
	}
}

// webValue has the results of those methods.
type webValue struct {
	Result struct{ Kind, Text string }
	Items  []struct {
		SessionID string
		Running   bool
	}
}

// webSession is one session behind the web profile's API.
type webSession struct {
	link    sessionLink
	id, log string
}

func webSessionOf(s model.Session) webSession {
	return webSession{link: harness.LinkOf[sessionLink](s), id: harness.Parse[logRecord](tail.First(s.Log)).ID, log: s.Log}
}

// Send implements [harness.Supervisor].
func (Sessions) Send(ctx context.Context, s model.Session, d model.Delivery, _ []string) error {
	ctx, cancel := context.WithTimeout(ctx, webTimeout)
	defer cancel()
	web := webSessionOf(s)
	// An attempt that was given up may still be parked, and would start with this one.
	_, stuck := web.remove(ctx, harness.WakeMark)
	switch earlier := earlierAttempt(s.Log, d.WakeID); {
	case earlier == harness.WakeAnswered:
		return delivery.ErrHeard
	case earlier == harness.WakeBegun, earlier == harness.WakeQueued && stuck != nil:
		return errors.Join(errors.New("an earlier attempt at this wake is still with dsh"), stuck)
	}
	_, err := web.call(ctx, requestID(d), "session.prompt",
		webPayload{SessionID: web.id, Mode: "queue", Content: []webText{{Type: "text", Text: d.Message}}})
	return err
}

// Withdraw implements [harness.Supervisor].
func (Sessions) Withdraw(ctx context.Context, s model.Session, token string, _ []string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, webTimeout)
	defer cancel()
	return webSessionOf(s).remove(ctx, harness.WakeMark+token)
}

// CanCompact implements [harness.Compactor].
func (Sessions) CanCompact(s model.Session) bool { return harness.LinkOf[sessionLink](s).Port != 0 }

// Compact implements [harness.Compactor]. dsh refuses while a turn runs.
func (Sessions) Compact(ctx context.Context, s model.Session) error {
	web := webSessionOf(s)
	value, err := web.call(ctx, "compact", "commands/execute", webPayload{Args: &webCommand{AgentID: web.id, Line: "/compact"}})
	if err == nil && value.Result.Kind != "success" {
		return fmt.Errorf("dsh did not compact the session: %s", value.Result.Text)
	}
	return err
}

func (w webSession) running(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, webTimeout)
	defer cancel()
	list, err := w.call(ctx, "list", "session.list", webPayload{})
	for _, item := range list.Items {
		if item.SessionID == w.id {
			return item.Running, nil
		}
	}
	return false, cmp.Or(err, errors.New("dsh does not list the session"))
}

// remove withdraws the queued messages whose request id starts with prefix.
func (w webSession) remove(ctx context.Context, prefix string) (removed bool, err error) {
	var inbox logInbox
	for line := range tail.Records(w.log) {
		inbox.splice(harness.Parse[logRecord](line))
	}
	for _, message := range inbox {
		if strings.HasPrefix(message.Source.RPCID, prefix) {
			_, failed := w.call(ctx, "withdraw", "session.updateQueue",
				webPayload{SessionID: w.id, ItemID: message.ID, Action: json.RawMessage(`{"kind":"remove"}`)})
			removed, err = removed || failed == nil, errors.Join(err, failed)
		}
	}
	return removed, err
}

func (w webSession) call(ctx context.Context, id, method string, payload webPayload) (value webValue, err error) {
	// Once dsh has ended, the port may be anybody's.
	if w.link.Port == 0 || !w.link.Process.Alive() {
		return value, errors.New("no dsh web server is known for it; use `rouse supervise dsh`, or start `dsh web` on a fixed port")
	}
	body, err := json.Marshal(webRequest{Type: "client-request", RPCID: id, Method: method, Payload: payload})
	if err != nil {
		return value, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/api/%s", w.link.Port, method), bytes.NewReader(body))
	if err != nil {
		return value, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webClient.Do(request)
	if err != nil {
		return value, err
	}
	defer response.Body.Close()
	var answer webAnswer
	err = json.NewDecoder(io.LimitReader(response.Body, maxWebAnswer)).Decode(&answer)
	switch result := answer.Result; {
	case err != nil || response.StatusCode != http.StatusOK:
		return value, fmt.Errorf("dsh answered %s with %s, not in the web API of 0.1.0", method, response.Status)
	case !result.OK:
		return value, fmt.Errorf("dsh refused %s: %s %s", method, result.Error.Code, result.Error.Message)
	}
	return answer.Result.Value, nil
}
