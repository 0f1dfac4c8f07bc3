package executor

import "sync"

// A cache has, by path, what was last found there. What it holds is never changed.
type cache[Value any] struct {
	mu     sync.Mutex
	values map[string]Value
}

// get returns the zero value if nothing is known.
func (c *cache[Value]) get(path string) Value {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[path]
}

func (c *cache[Value]) put(path string, value Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil {
		c.values = map[string]Value{}
	}
	c.values[path] = value
}

func (c *cache[Value]) forget(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.values, path)
}
