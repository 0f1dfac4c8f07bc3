package tail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

// collector keeps every record, and has enough once one holds "last".
type collector struct{ records []string }

func (c *collector) Restart()           { c.records = nil }
func (c *collector) Read(record []byte) { c.records = append(c.records, string(record)) }

func (c *collector) Enough() bool {
	return slices.ContainsFunc(c.records, func(record string) bool { return strings.Contains(record, "last") })
}

func newLog(t testing.TB, name string) (*Log, *collector) {
	c := new(collector)
	return &Log{Path: filepath.Join(t.TempDir(), name), Reader: c}, c
}

func frame(text string) []byte {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return encoder.EncodeAll([]byte(text), nil)
}

func wantRecords(t *testing.T, log *Log, c *collector, wantUnfinished bool, want ...string) {
	t.Helper()
	unfinished, err := log.CatchUp()
	if err != nil || unfinished != wantUnfinished || !slices.Equal(c.records, want) {
		t.Fatalf("read %q, unfinished %t, error %v; want %q, unfinished %t", c.records, unfinished, err, want, wantUnfinished)
	}
}

func TestRecordsComeWholeHoweverTheFileGrows(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"log.jsonl", "log.jsonl.zstd"} {
		rapid.Check(t, func(r *rapid.T) {
			log, c := newLog(t, name)
			var data []byte
			var want []string
			var ends []int
			for i, text := range rapid.SliceOfN(rapid.StringMatching(`[a-zé]{0,40}`), 1, 6).Draw(r, "texts") {
				want = append(want, fmt.Sprintf(`{"n":%d,"text":%q}`, i, text))
				line := []byte(rapid.SampledFrom([]string{"", "\ufeff", "noise\n", "\n  "}).Draw(r, "lead") + want[i] + "\n")
				if compressed(name) {
					line = frame(string(line))
				}
				data = append(data, line...)
				ends = append(ends, len(data))
			}
			for size := 0; size < len(data); {
				size = min(size+rapid.IntRange(1, 30).Draw(r, "piece"), len(data))
				put(t, log.Path, string(data[:size]))
				whole, _ := slices.BinarySearch(ends, size+1)
				if _, err := log.CatchUp(); err != nil || !slices.Equal(c.records, want[:whole]) {
					r.Fatalf("at byte %d read %q (%v), want %q", size, c.records, err, want[:whole])
				}
			}
		})
	}
}

func TestAFileThatIsNoLongerWhatWasReadIsReadAfresh(t *testing.T) {
	t.Parallel()
	log, c := newLog(t, "log")
	if _, err := log.CatchUp(); !os.IsNotExist(err) {
		t.Fatalf("a missing file gave %v", err)
	}
	put(t, log.Path, "{1}\n{2")
	wantRecords(t, log, c, true, "{1}")
	put(t, log.Path, "{3}\n") // truncated
	wantRecords(t, log, c, false, "{3}")
	put(t, log.Path, "{4}\n{5}\n> ") // truncated, and grown past the old end
	wantRecords(t, log, c, false, "{4}", "{5}")

	padding := strings.Repeat(" ", markBytes)
	put(t, log.Path, "{6}\n"+padding)
	wantRecords(t, log, c, false, "{6}")
	put(t, log.Path+".new", "{7}\n"+padding)
	must(t, os.Rename(log.Path+".new", log.Path))
	wantRecords(t, log, c, false, "{7}")
}

func TestATornFrameIsLeftUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	log, c := newLog(t, "log.zstd")
	first, torn := string(frame("{1}\n")), frame("{lost}\n")
	put(t, log.Path, first+string(torn[:len(torn)-2]))
	wantRecords(t, log, c, true, "{1}")
	put(t, log.Path, first+string(frame("{2}\n")))
	wantRecords(t, log, c, false, "{1}", "{2}")
	if got := string(First(log.Path)); got != "{1}" {
		t.Errorf("First = %q", got)
	}
}

func TestWhatCannotBeALogIsAnError(t *testing.T) {
	t.Parallel()
	damaged, _ := newLog(t, "log.zstd")
	put(t, damaged.Path, "this is not a zstd frame at all")
	pipe, _ := newLog(t, "pipe")
	must(t, syscall.Mkfifo(pipe.Path, 0o600))
	for _, log := range []*Log{damaged, pipe} {
		if _, err := log.CatchUp(); err == nil {
			t.Errorf("%s was read", log.Path)
		}
	}
}

func TestAttachingReadsBackOnlyAsFarAsTheReaderNeeds(t *testing.T) {
	t.Parallel()
	log, c := newLog(t, "log")
	filler := strings.Repeat(`{"filler":"`+strings.Repeat("x", 1000)+"\"}\n", 200)
	put(t, log.Path, "{first}\n"+strings.Repeat(filler, 10)+"{last}\n"+filler)
	_, err := log.CatchUp()
	must(t, err)
	if !c.Enough() || len(c.records) > 600 || !json.Valid([]byte(c.records[0])) {
		t.Errorf("read %d records, from %.30q; found the last: %t", len(c.records), c.records[0], c.Enough())
	}
}

func TestAHugeRecordKeepsItsKindInBoundedMemory(t *testing.T) {
	t.Parallel()
	var got []byte
	l := lines{emit: func(record []byte) { got = bytes.Clone(record) }}
	write := func(text string, times int) {
		for range times {
			_, _ = l.Write([]byte(text))
		}
	}
	write(`{"text":"`, 1)
	write(strings.Repeat(`\"é\u00e9`, 1000), 300)
	write(`","list":[`, 1)
	write(strings.Repeat(`{"a":["]"]},`, 1000), 200)
	if held := cap(l.record) + cap(l.long.out); held > 2*wholeLine {
		t.Errorf("holds %d bytes", held)
	}
	write("0],\"type\":\"end\"}\r\n", 1)
	var record struct{ Type string }
	if err := json.Unmarshal(got, &record); err != nil || record.Type != "end" {
		t.Errorf("abridged to %.400s: %v", got, err)
	}

	write(`{`+strings.Repeat(`"key":0,`, wholeLine/4)+"\"type\":\"start\"}\n", 1)
	if got != nil {
		t.Errorf("a record that cannot be abridged gave %d bytes", len(got))
	}
}

func FuzzAbridgedJSONStaysValidAndKeepsItsKeys(f *testing.F) {
	f.Add(`{"a":[1,{"b":"\"]"},[3]],"c":{"d":{"e":{"f":{"g":1,"h":2}}}},"i":"` + strings.Repeat(`\u00e9\\`, 50) + `"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var a abridger
		a.write([]byte(text))
		var before, after map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &before) != nil {
			return
		}
		must(t, json.Unmarshal(a.result(), &after))
		for key := range before {
			if _, kept := after[key]; !kept && len(key) < keptString/6 {
				t.Errorf("%s lost the key %q", a.result(), key)
			}
		}
	})
}

func FuzzWholeFramesStayInsideTheFile(f *testing.F) {
	f.Add(append(frame("{1}\n"), frame(strings.Repeat("x", 500))[:12]...))
	f.Fuzz(func(t *testing.T, data []byte) {
		end, err := wholeFrames(bytes.NewReader(data), 0, int64(len(data)))
		if again, _ := wholeFrames(bytes.NewReader(data[:end]), 0, end); err == nil && again != end {
			t.Errorf("frames end at %d, but alone at %d", end, again)
		}
	})
}
