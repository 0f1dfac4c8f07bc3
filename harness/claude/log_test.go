package claude

import (
	"testing"

	"rouse/harness/sessionlog/logtest"
)

func FuzzLog(f *testing.F) {
	logtest.FuzzUnknownRecords(f, newLogFormat)
}
