package tail

import "bytes"

// wholeLine is the longest line that is passed on as it is.
const wholeLine = 1 << 20

// lines cuts a stream into records, in bounded memory. Lines that are no JSON
// object are dropped, and an object longer than wholeLine is abridged.
type lines struct {
	emit func(record []byte)

	record   []byte
	skipping bool
	long     *abridger
}

func (l *lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		l.add(part)
		if ended {
			l.end()
		}
		rest = after
	}
	return len(p), nil
}

// unfinished reports whether a record has begun and not ended.
func (l *lines) unfinished() bool { return len(l.record) > 0 }

func (l *lines) add(part []byte) {
	if len(l.record) == 0 && !l.skipping {
		part = trimLead(part)
		l.skipping = len(part) > 0 && part[0] != '{'
	}
	switch {
	case l.skipping:
	case l.long != nil:
		l.long.write(part)
	case len(l.record)+len(part) > wholeLine:
		l.long = new(abridger)
		l.long.write(l.record)
		l.long.write(part)
	default:
		l.record = append(l.record, part...)
	}
}

// trimLead drops blanks and the bytes of a byte order mark, which may come apart.
func trimLead(part []byte) []byte {
	for len(part) > 0 && bytes.IndexByte([]byte(" \t\r\xef\xbb\xbf"), part[0]) >= 0 {
		part = part[1:]
	}
	return part
}

func (l *lines) end() {
	switch {
	case l.long != nil:
		l.emit(l.long.result())
	case len(l.record) > 0:
		l.emit(l.record)
	}
	l.record, l.skipping, l.long = l.record[:0], false, nil
}
