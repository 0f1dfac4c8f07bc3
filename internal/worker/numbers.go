package worker

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"rouse/executor/shim"
)

// numbers is a folder that hands out small numbers, with one file for each. A
// number is in use while a process locks its file, or a run that the file names
// is alive. So nothing has to give it back, whoever is killed.
type numbers string

// holder is whom a number was last given to.
type holder struct{ Run, Setup Run }

// alive returns whichever of the holder's runs is.
func (h holder) alive() (Run, bool) {
	// The run starts only once its setup has ended.
	for _, run := range []Run{h.Setup, h.Run} {
		if run.ID != "" && run.state() == shim.Alive {
			return run, true
		}
	}
	return Run{}, false
}

// A number is one whose file this process has locked.
type number struct {
	n      int
	holder holder
	file   *os.File
}

// lock returns nil if the number is locked already.
func (d numbers) lock(n int) (*number, error) {
	path := filepath.Join(string(d), strconv.Itoa(n))
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if errors.Is(err, fs.ErrNotExist) {
			if err = os.MkdirAll(string(d), 0o700); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			file.Close()
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return nil, nil
			}
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
		locked := &number{n: n, file: file}
		var info syscall.Stat_t
		if err := syscall.Fstat(int(file.Fd()), &info); err == nil && info.Nlink == 0 { // it was swept meanwhile
			locked.release()
			continue
		}
		_ = json.NewDecoder(file).Decode(&locked.holder) // a new file names nobody
		return locked, nil
	}
}

// release lets go of the lock. The number stays in use while its holder is alive.
func (n *number) release() {
	if n != nil {
		_ = syscall.Flock(int(n.file.Fd()), syscall.LOCK_UN) // a child that is just starting may share the file
		n.file.Close()
	}
}

// give does not truncate the file, which would make ext4 flush it.
func (n *number) give(h holder) (*number, error) {
	encoded, err := json.Marshal(h)
	if err == nil {
		_, err = n.file.WriteAt(encoded, 0)
	}
	if n.holder = h; err != nil {
		n.release()
		return nil, err
	}
	return n, nil
}

// known lists the numbers that have a file.
func (d numbers) known() (known []int) {
	entries, _ := os.ReadDir(string(d)) // lock reports what is wrong with the folder
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			known = append(known, n)
		}
	}
	return known
}

// usage is the state of a folder of numbers.
type usage struct {
	// used are the numbers in use, and unattended the runs that use one with no lock.
	used       []int
	unattended []Run
	// own is the number that was last given to the run that asked, now locked.
	own *number
}

func (d numbers) survey(asking Run) (u usage, err error) {
	for _, n := range d.known() {
		locked, err := d.lock(n)
		switch {
		case err != nil:
			u.own.release()
			return usage{}, err
		case locked == nil:
			u.used = append(u.used, n)
		case locked.holder.Run == asking && asking.ID != "" && u.own == nil:
			u.own = locked
		default:
			if run, alive := locked.holder.alive(); alive {
				u.used, u.unattended = append(u.used, n), append(u.unattended, run)
			}
			locked.release()
		}
	}
	return u, nil
}

// take gives h the lowest number that is free.
func (d numbers) take(h holder, used ...int) (*number, error) {
	for n := 1; ; n++ {
		if slices.Contains(used, n) {
			continue
		}
		locked, err := d.lock(n)
		if err != nil {
			return nil, err
		}
		if locked != nil {
			if _, alive := locked.holder.alive(); !alive {
				return locked.give(h)
			}
			locked.release()
		}
	}
}

// sweep removes the files of the numbers that are not in use, and the folder
// with the last of them.
func (d numbers) sweep() {
	for _, n := range d.known() {
		if locked, _ := d.lock(n); locked != nil { // one that cannot be locked stays
			if _, alive := locked.holder.alive(); !alive {
				_ = os.Remove(locked.file.Name())
			}
			locked.release()
		}
	}
	_ = os.Remove(string(d))
}
