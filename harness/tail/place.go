package tail

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// place says where to listen for a path. Links are resolved, because a folder
// watched under two names reports its events under only one.
type place struct {
	target  string
	watched string
}

func placeOf(path string) place {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		above := placeOf(parent)
		return place{target: filepath.Join(above.target, filepath.Base(path)), watched: above.watched}
	}
	// On macOS a watched folder costs a descriptor for every file in it.
	if info, err := os.Stat(resolved); runtime.GOOS == "darwin" || err == nil && info.IsDir() {
		return place{target: resolved, watched: resolved}
	}
	return place{target: resolved, watched: filepath.Dir(resolved)}
}

// stamp differs whenever a file, or an entry of a folder, has changed.
type stamp uint64

var stampSeed = maphash.MakeSeed()

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	sum := stampOfInfo(info)
	if info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				sum += stampOfInfo(info)
			}
		}
	}
	return sum
}

func stampOfInfo(info os.FileInfo) stamp {
	inode := int64(info.Sys().(*syscall.Stat_t).Ino)
	return stamp(maphash.Comparable(stampSeed, [...]int64{inode, info.Size(), info.ModTime().UnixNano()}))
}
