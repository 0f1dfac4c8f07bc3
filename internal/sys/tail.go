package sys

// Tail is a writer that holds on to the last Keep bytes.
type Tail struct {
	Keep int
	data []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	if t.data = append(t.data, data...); len(t.data) > 2*t.Keep {
		t.data = append(t.data[:0], t.Bytes()...)
	}
	return len(data), nil
}

// Bytes is valid until the next write.
func (t *Tail) Bytes() []byte { return t.data[max(0, len(t.data)-t.Keep):] }
