package e2e

import (
	"sync"
	"sync/atomic"
	"time"

	"rouse/model"
)

// nightClock moves only when a test moves it.
type nightClock struct {
	mu     sync.Mutex
	now    model.Time
	awake  time.Duration
	alarms map[*func()]model.Time
	// looks counts the readings of Awake, one for each pass of the drive.
	looks atomic.Int64
}

func newNightClock() *nightClock {
	return &nightClock{now: model.At(time.Now()), alarms: map[*func()]model.Time{}}
}

func (c *nightClock) Now() model.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *nightClock) Awake() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.awake + time.Duration(c.looks.Add(1))
}

func (c *nightClock) Alarm(at model.Time, ring func()) (cancel func()) {
	defer c.move(0, 0)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alarms[&ring] = at
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.alarms, &ring)
	}
}

// pass lets time go by with the machine awake, and suspend with it asleep.
func (c *nightClock) pass(d time.Duration)    { c.move(d, d) }
func (c *nightClock) suspend(d time.Duration) { c.move(d, 0) }

func (c *nightClock) move(wall, awake time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now, c.awake = c.now.Add(wall), c.awake+awake
	for ring, at := range c.alarms {
		if at <= c.now {
			delete(c.alarms, ring)
			go (*ring)()
		}
	}
}
