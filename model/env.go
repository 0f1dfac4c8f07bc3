package model

import "encoding/json"

// Env is a process's environment. It crosses the socket as bytes, since a JSON
// string would alter a value that is not UTF-8.
type Env []string

// MarshalJSON implements [json.Marshaler].
func (e Env) MarshalJSON() ([]byte, error) {
	var entries [][]byte
	for _, entry := range e {
		entries = append(entries, []byte(entry))
	}
	return json.Marshal(entries)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Env) UnmarshalJSON(data []byte) error {
	var entries [][]byte
	err := json.Unmarshal(data, &entries)
	*e = nil
	for _, entry := range entries {
		*e = append(*e, string(entry))
	}
	return err
}
