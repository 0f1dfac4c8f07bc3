package fleettest

import "testing"

type network struct{}

func newNetwork(t testing.TB) *network {
	t.Skip("network namespaces are Linux's")
	return nil
}

func (*network) do(task func() error) error { return task() }
