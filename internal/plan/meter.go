package plan

import (
	"fmt"
	"io"
	"runtime/metrics"
)

// maxParseBytes bounds all that the YAML library allocates for one file, garbage included.
const maxParseBytes = 512 << 20

// A meter feeds the YAML library until that has allocated too much. No count
// of the text would do: the library keeps every token of whatever may yet turn
// out to be a key, so that a value costs six times as much in some places.
//
// The runtime counts for the whole process. A file of ordinary size is read
// too quickly for other work to matter.
type meter struct {
	source io.Reader
	start  uint64
	err    error
}

func newMeter(source io.Reader) *meter { return &meter{source: source, start: allocated()} }

func (m *meter) Read(buffer []byte) (int, error) {
	if allocated()-m.start > maxParseBytes {
		m.err = fmt.Errorf("reading the file takes more than the limit of %d MiB of memory; split it, or shorten it with each", maxParseBytes>>20)
		return 0, m.err
	}
	return m.source.Read(buffer)
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
