package git

import "golang.org/x/sys/unix"

func keepsOrder(path string) bool {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	name := unix.ByteSliceToString(disk.Fstypename[:])
	return err == nil && (name == "apfs" || name == "hfs")
}

// writeOut does not wait for the disk to empty its cache, as Go's own Sync does.
func writeOut(fd int) error { return unix.Fsync(fd) }
