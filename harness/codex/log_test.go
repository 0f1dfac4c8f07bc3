package codex

import (
	"testing"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/harness/sessionlog/logtest"
	"rouse/model"
)

func FuzzLog(f *testing.F) {
	logtest.FuzzUnknownRecords(f, func() sessionlog.Format { return newLogFormat(true) })
}

func TestNewsOfAnotherLimitKeepsTheReset(t *testing.T) {
	format, seen := newLogFormat(true), sessionlog.Transcript{}
	for _, payload := range []string{
		`{"type":"token_count","rate_limits":{"limit_id":"codex","primary":{"used_percent":100,"resets_at":7},"secondary":{"used_percent":40,"resets_at":9}}}`,
		`{"type":"token_count","rate_limits":{"limit_id":"codex_other","primary":{"used_percent":1,"resets_at":8}}}`,
		`{"type":"token_count","rate_limits":null}`,
		`{"type":"task_complete","error":{"codex_error_info":"usage_limit_exceeded"}}`,
	} {
		format.Read(&seen, []byte(`{"type":"event_msg","payload":`+payload+`}`))
	}
	if want := (harness.TurnError{End: model.TurnLimited, ResetAt: 7000}); *seen.Ending != want {
		t.Errorf("the turn ended as %+v, want %+v", *seen.Ending, want)
	}
}
