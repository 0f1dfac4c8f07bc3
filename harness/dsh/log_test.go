package dsh

import (
	"testing"

	"rouse/harness"
	"rouse/harness/tail/logtest"
)

func FuzzLog(f *testing.F) {
	logtest.FuzzUnknownRecords(f, func() harness.LogFormat { return newLogFormat() })
}
