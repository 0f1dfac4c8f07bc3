package model

import "time"

// Time is an instant in epoch milliseconds. Zero means "not set".
type Time int64

// At converts a clock reading.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the instant d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// Std converts back to a clock reading.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)) }

// Sooner returns the earlier of two deadlines, either of which may be unset.
func Sooner(a, b Time) Time {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
