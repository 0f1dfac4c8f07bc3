package deliver

import (
	"reflect"
	"strings"
	"testing"

	"rouse/executor/shim"
	"rouse/model"
)

func TestWhatADeliverCommandPrintsOutweighsItsExitStatus(t *testing.T) {
	for _, c := range []struct {
		code   int
		stdout string
		want   model.DeliveryResult
	}{
		{0, "", model.DeliveryResult{Kind: model.WakeDelivered}},
		{0, `{"type":"result"}`, model.DeliveryResult{Kind: model.WakeDelivered}},
		{3, "chatter", model.DeliveryResult{FailureReason: "the deliver command failed"}},
		{0, "{\n\"kind\": \"stopped\"\n}\n", model.DeliveryResult{Kind: model.WakeSuperseded}},
		{0, "chatter\n{\"overflow\":true}\n", model.DeliveryResult{Overflow: true}},
		{0, `{"kind":"retryable_failed","nextAttemptAt":1800000000000.5}`, model.DeliveryResult{Kind: model.WakeRetryableFailed, NextAttemptAt: 1800000000000}},
		{0, `{"nextAttemptAt":"soon","kind":"retryable_failed"}`, model.DeliveryResult{Kind: model.WakeRetryableFailed}},
		{0, `{"kind":"failed"}`, model.DeliveryResult{Kind: "failed", FailureReason: `printed the kind "failed"`}},
	} {
		got := verdict(shim.Exit{Cause: shim.Exited, Code: c.code, Stdout: c.stdout})
		if c.want.FailureReason != "" && strings.Contains(got.FailureReason, c.want.FailureReason) {
			got.FailureReason = c.want.FailureReason
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("exit %d after %q: got %+v, want %+v", c.code, c.stdout, got, c.want)
		}
	}
}
