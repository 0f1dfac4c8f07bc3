package executor

import (
	"context"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"rouse/executor/git"
)

// A scan compares a tree's files with rouse's index by their times, to the
// nanosecond, and leaves to git only the few that differ. git itself goes by whole
// seconds, so it reads every file that was written in the same second as the
// index. In a new tree that is all of them.
type scan struct {
	// resized are surely changed, touched are surely not, and unsure are for git to judge.
	resized, touched, unsure []string
	// others are the untracked files and folders that lie in tracked folders.
	others     []string
	submodules []string
	// tangled means that git has to look at the whole tree.
	tangled bool

	root    string
	written time.Time
	// partial means that some file was not looked at.
	partial bool
	// disguised are the entries of files that may have changed with no sign that git would see.
	disguised []string
	// bare are the folders that hold nothing untracked, and wereBare those of the last scan.
	bare, wereBare map[folderState]bool
	buffer         [16 << 10]byte
}

// maxNarrowed is how many paths git matches faster than it looks at a whole tree.
const maxNarrowed = 64

// scan also vouches for the index, if it can: see [worktree.onIndex].
func (w *worktree) scan(ctx context.Context) (*scan, error) {
	s := &scan{root: w.Path}
	data, _ := os.ReadFile(w.index) // git reports an index that it cannot read
	info, err := os.Stat(w.index)
	entries, ok := parseIndex(data, len(w.notes.Head)/2)
	if w.vouched = false; err != nil || !ok || w.notes.Head == "" {
		s.tangled = true
		return s, nil //nolint:nilerr // as above
	}
	s.written, s.bare, s.wereBare = info.ModTime(), map[folderState]bool{}, w.repo.bareFolders.get(w.Path)
	s.folder(unix.AT_FDCWD, w.Path, "", entries)
	w.repo.bareFolders.put(w.Path, s.bare)
	w.vouched = !s.partial
	// Entered anew, a file has no times for git to go by.
	return s, w.updateIndex(ctx, s.disguised, "--index-info")
}

// folder looks at the one called name in parent. Its entries all begin with prefix.
func (s *scan) folder(parent int, name, prefix string, entries []indexEntry) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		s.tangled, s.partial = true, s.partial || err != unix.ENOENT
		return
	}
	defer unix.Close(fd)
	present := make([]string, 0, 32)
	for len(entries) > 0 {
		name, _, isFolder := strings.Cut(entries[0].path[len(prefix):], "/")
		n := 1
		if isFolder {
			inner := entries[0].path[:len(prefix)+len(name)+1]
			for n < len(entries) && strings.HasPrefix(entries[n].path, inner) {
				n++
			}
			s.folder(fd, name, inner, entries[:n])
		}
		if isFolder || s.file(fd, name, entries[0]) {
			present = append(present, name)
		}
		entries = entries[n:]
	}
	s.findOthers(fd, prefix, present)
}

// A folderState is a folder as it was when it held just some names.
type folderState struct {
	inode, names uint64
	changed      int64
}

var namesSeed = maphash.MakeSeed()

// findOthers lists a folder, unless that has stayed as it was when it had none.
func (s *scan) findOthers(fd int, prefix string, tracked []string) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	state := folderState{stat.Ino, maphash.String(namesSeed, strings.Join(tracked, "/")), stat.Ctim.Nano()}
	if s.wereBare[state] {
		s.bare[state] = true
		return
	}
	var names []string
	for n := 1; n > 0 && err == nil; {
		n, err = unix.ReadDirent(fd, s.buffer[:])
		_, _, names = unix.ParseDirent(s.buffer[:max(n, 0)], -1, names)
	}
	if prefix == "" {
		names = slices.DeleteFunc(names, func(name string) bool { return name == ".git" })
	}
	count := len(names)
	others := slices.DeleteFunc(names, setOf(tracked).has)
	respelled := count-len(others) != len(tracked)
	if s.tangled = s.tangled || err != nil || respelled || slices.Contains(others, ".git"); !s.tangled && len(others) == 0 && settledBy(state.changed, s.written) {
		s.bare[state] = true
	}
	for _, name := range others {
		s.others = append(s.others, prefix+name)
	}
}

func (s *scan) file(folder int, name string, entry indexEntry) (present bool) {
	var now unix.Stat_t
	present = unix.Fstatat(folder, name, &now, unix.AT_SYMLINK_NOFOLLOW) == nil
	s.tangled = s.tangled || entry.special || present && entry.isSubmodule() != (now.Mode&unix.S_IFMT == unix.S_IFDIR)
	sameSize := uint32(now.Size) == entry.number(sizeField)
	sameTimes := sameSize && uint32(now.Ino) == entry.number(inodeField) &&
		now.Ctim.Nano() == entry.nanoseconds(changedField) && now.Mtim.Nano() == entry.nanoseconds(modifiedField)
	switch {
	case entry.isSubmodule():
		s.submodules = append(s.submodules, entry.path)
	case !present:
		s.unsure = append(s.unsure, entry.path)
	case sameTimes && settledBy(now.Ctim.Nano(), s.written):
	case holdsExactly(filepath.Join(s.root, entry.path), entry.object()):
		if !sameTimes {
			s.touched = append(s.touched, entry.path)
		}
	case !sameSize && entry.number(sizeField) != 0: // git notes no size for a file that it has yet to read
		s.resized = append(s.resized, entry.path)
	default:
		if s.unsure = append(s.unsure, entry.path); uint32(now.Mtim.Sec) == entry.number(modifiedField) {
			object := entry.object()
			s.disguised = append(s.disguised, object.mode+" "+object.id+"\t"+entry.path)
		}
	}
	return present
}

// settledBy reports whether any edit after a moment would give a file a later time
// than it has. The clock of a disk ticks coarsely, and some keep only even seconds.
func settledBy(nanoseconds int64, moment time.Time) bool {
	tick := 10 * time.Millisecond
	if nanoseconds%1e9 == 0 {
		tick = 2 * time.Second
	}
	return time.Unix(0, nanoseconds).Add(tick).Before(moment)
}

// doubts are the paths about which git has to be asked, unless all are.
func (s *scan) doubts(ignoresCase bool) (paths []string, all bool) {
	paths = slices.Concat(s.unsure, s.others, s.submodules)
	mayBeRespelled := ignoresCase && len(s.unsure) > 0 && len(s.others) > 0
	return paths, s.tangled || mayBeRespelled || len(paths) > maxNarrowed
}

// onIndex has a git work with rouse's index. After a scan it is dated ahead
// meanwhile, so that git goes by the times of all files.
func (w *worktree) onIndex(run func(git.Runner) error) error {
	ahead := time.Now().Truncate(2 * time.Second).Add(4 * time.Second)
	if was, err := os.Stat(w.index); err == nil && w.vouched && os.Chtimes(w.index, time.Time{}, ahead) == nil {
		defer func() {
			if now, err := os.Stat(w.index); err == nil && now.ModTime().Equal(ahead) {
				_ = os.Chtimes(w.index, time.Time{}, was.ModTime()) // it has just been allowed
			}
		}()
	}
	return run(w.git)
}

// changedAt is when a file last changed in any way, by its own disk's clock.
func changedAt(file string) (nanoseconds int64, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(file, &stat)
	return stat.Ctim.Nano(), err
}
