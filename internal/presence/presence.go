// Package presence tells the host for how long the person is in an operator's
// tree. It is a lock, so it ends however their command does and outlives a host.
package presence

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"rouse/model"
)

func path(commonDir, operatorID string) string {
	return filepath.Join(commonDir, "rouse", operatorID+".attached")
}

// Enter begins the person's stay, and returns what ends it.
func Enter(commonDir, operatorID string) (leave func(), err error) {
	lock, err := os.OpenFile(path(commonDir, operatorID), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, model.Errorf(model.Refused, "you are already attached to that item, in another terminal")
	}
	return func() {
		_ = os.Remove(lock.Name()) // one that stays does no harm
		lock.Close()
	}, nil
}

// AwaitEnd returns once the person is not there.
func AwaitEnd(ctx context.Context, commonDir, operatorID string) error {
	lock, err := os.Open(path(commonDir, operatorID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	left := make(chan error, 1)
	go func() {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH)
		lock.Close()
		left <- err
	}()
	select {
	case err := <-left:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
