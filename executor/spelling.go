package executor

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// respelled returns the tracked files whose name, or a folder's, is on disk only
// in another case. Where git ignores case it sees no such rename, or else only
// the half of it that is a deletion.
func respelled(root string, tracked []string) set {
	known := withFolders(tracked)
	// untracked has its names in lower case.
	read, onDisk, untracked := set{}, set{}, set{}
	found := set{}
	for _, file := range tracked {
		for name := file; name != "."; name = path.Dir(name) {
			if dir := path.Dir(name); read.add(dir) {
				entries, _ := os.ReadDir(filepath.Join(root, dir)) // git reports a folder that it cannot read
				for _, entry := range entries {
					if other := path.Join(dir, entry.Name()); onDisk.add(other) && !known[other] {
						untracked.add(strings.ToLower(other))
					}
				}
			}
			if !onDisk[name] && untracked[strings.ToLower(name)] {
				found.add(file)
			}
		}
	}
	return found
}

// withFolders returns files with every folder that they are in.
func withFolders(files []string) set {
	all := set{".": true}
	for _, file := range files {
		for all.add(file) {
			file = path.Dir(file)
		}
	}
	return all
}
