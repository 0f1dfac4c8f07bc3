package dsh

import (
	"testing"

	"rouse/harness/sessionlog"
	"rouse/harness/sessionlog/logtest"
)

func FuzzLog(f *testing.F) {
	logtest.FuzzUnknownRecords(f, func() sessionlog.Format { return newLogFormat() })
}
