package dsh

import (
	"slices"
	"strings"

	"rouse/harness"
	"rouse/harness/tail"
	"rouse/model"
)

// requestID names the wake as well as the attempt, for [earlierAttempt].
func requestID(d model.Delivery) string { return harness.WakeMark + d.AttemptID + "/" + d.WakeID }

// earlierAttempt says how far the latest attempt at a wake has come, if it
// outlived a dsh that was killed. Nothing could take it back then, and the
// person's next prompt starts it. One whose turn failed counts as unseen.
func earlierAttempt(log, wakeID string) (progress harness.Progress) {
	isAttempt := func(m logMessage) bool { return strings.HasSuffix(m.Source.RPCID, "/"+wakeID) }
	var inbox logInbox
	for line := range tail.Records(log) {
		switch r := harness.Parse[logRecord](line); {
		case inbox.splice(r):
			if slices.ContainsFunc(r.Data.Inserted, isAttempt) {
				progress = harness.WakeUnseen
			}
		case r.Type == "session/end-seed" && progress != harness.WakeAnswered:
			if progress = harness.WakeUnseen; slices.ContainsFunc(inbox, isAttempt) {
				progress = harness.WakeQueued
			}
		case r.Type == "user/message" && progress == harness.WakeQueued && isAttempt(r.Data.logMessage):
			progress = harness.WakeBegun
		case r.Type == "turn/end" && progress == harness.WakeBegun:
			if progress = harness.WakeUnseen; r.failure() == nil {
				progress = harness.WakeAnswered
			}
		}
	}
	return progress
}
