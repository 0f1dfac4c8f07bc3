// Package quick keeps a plain `go test` short. With any -run pattern, such as
// `-run .`, nothing is left out.
package quick

import (
	"flag"
	"hash/crc32"
	"strings"
	"testing"
)

// SkipSlow leaves out a test that takes several seconds.
func SkipSlow(t testing.TB) {
	t.Helper()
	if flag.Lookup("test.run").Value.String() == "" {
		t.Skip("left to `go test -run .`")
	}
}

// SampleCases keeps the same quarter of a table's cases each time.
func SampleCases(t testing.TB) {
	t.Helper()
	if _, isTest := t.(*testing.T); isTest && strings.Contains(t.Name(), "/") && crc32.ChecksumIEEE([]byte(t.Name()))%4 != 0 {
		SkipSlow(t)
	}
}
