package claude

import (
	"testing"

	"rouse/harness/tail/logtest"
)

func FuzzLog(f *testing.F) {
	logtest.FuzzUnknownRecords(f, newLogFormat)
}
