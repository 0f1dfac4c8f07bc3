package executor

import (
	"strings"
	"syscall"
)

// shortages are what the machine can run out of for a while, each with its cure.
var shortages = []struct {
	errno syscall.Errno
	text  string
}{
	{syscall.EMFILE, "too many files are open; raise `ulimit -n`, or lower jobs"},
	{syscall.EAGAIN, "no more processes can be started; raise `ulimit -u`, or lower jobs"},
	{syscall.ENOMEM, "memory has run out; free some, or lower jobs"},
	{syscall.ENOSPC, "the disk has no space or no inodes left; free some"},
	{syscall.EDQUOT, "the disk quota is used up; free some space"},
}

// shortage words what err says has run out, if anything. git has only text to say it with.
func shortage(err error) string {
	for _, s := range shortages {
		if err != nil && strings.Contains(strings.ToLower(err.Error()), s.errno.Error()) {
			return s.text
		}
	}
	return ""
}
