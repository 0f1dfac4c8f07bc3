package git

import "golang.org/x/sys/unix"

func keepsOrder(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) == nil && (disk.Type == unix.EXT4_SUPER_MAGIC || disk.Type == unix.XFS_SUPER_MAGIC)
}

func writeOut(fd int) error {
	return unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
}
