package codex

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"rouse/harness/jsonrpc"
)

// unloadTime is above the minute for which the shared daemon keeps an idle
// thread that no window shows.
const unloadTime = 75 * time.Second

// windowClosed reports whether the window that opened a thread in the shared
// daemon has closed. The daemon does not say who watches a thread, but that
// window serves it tools from a port of its own.
func windowClosed(ctx context.Context, server *jsonrpc.Peer, thread string) bool {
	result, _ := call(ctx, server, "mcpServerStatus/list", callParams{ThreadID: thread, ServerName: "codex_tui", Detail: "toolsAndAuthOnly"})
	for _, tools := range result.Data {
		address, _ := netip.ParseAddrPort(strings.TrimPrefix(tools.HTTPOrigin, "http://"))
		if tools.Name != "codex_tui" || !address.Addr().IsLoopback() {
			continue
		}
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address.String())
		if err == nil {
			conn.Close()
		}
		return errors.Is(err, syscall.ECONNREFUSED)
	}
	return false
}
