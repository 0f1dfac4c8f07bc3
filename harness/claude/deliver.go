package claude

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"rouse/model"
)

const inboxTimeout = 10 * time.Second

// Send implements [harness.Supervisor].
func (Sessions) Send(ctx context.Context, s model.Session, d model.Delivery, _ []string) error {
	status, _ := sessionLinkOf(s).status()
	if status.process.PID == 0 {
		return errors.New("no running Claude Code has this session")
	}
	if status.MessagingSocketPath == "" {
		return fmt.Errorf("version %s of Claude Code has no inbox; 2.1.224 and later have one", status.Version)
	}
	conn, err := (&net.Dialer{Timeout: inboxTimeout}).DialContext(ctx, "unix", status.MessagingSocketPath)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(inboxTimeout)); err != nil {
		return err
	}
	if _, err := conn.Write(userMessage{Priority: "later"}.line(d.Message)); err != nil {
		return err
	}
	// Claude Code sends no reply, but checks who is connected: stay until it has.
	if conn.(*net.UnixConn).CloseWrite() == nil {
		_, _ = conn.Read(make([]byte, 1))
	}
	return nil
}

// Withdraw implements [harness.Supervisor]. The inbox gives nothing back, and
// parks nothing: Esc starts a waiting message.
func (Sessions) Withdraw(context.Context, model.Session, string, []string) (bool, error) {
	return false, nil
}
