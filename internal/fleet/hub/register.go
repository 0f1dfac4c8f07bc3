package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/internal/sys"
	"rouse/model"
)

// register says who may connect. The only secret in it is the key that has the
// hub read its files again.
type register struct {
	Admin       Key    `json:"admin"`
	AdminPublic string `json:"adminPublic"`
	HostPublic  string `json:"hostPublic"`
	// Workers has each one's public key.
	Workers map[string]string `json:"workers"`
}

func (r register) write(dir string) error {
	var users strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.Workers)) {
		publish, subscribe := permissions(name)
		fmt.Fprintf(&users, "      # %s\n      {nkey: %s, permissions: {publish: %s, subscribe: %s}}\n", name, r.Workers[name], quoted(publish), quoted(subscribe))
	}
	conf := fmt.Sprintf(`# rouse writes this file anew at each invitation and revocation.
system_account: ADMIN
accounts {
  ADMIN { users: [{nkey: %s}] }
  ROUSE {
    jetstream: enabled
    users: [
      # hosts
      {nkey: %s}
%s    ]
  }
}
`, r.AdminPublic, r.HostPublic, &users)
	if err := writePrivate(filepath.Join(dir, usersFile), []byte(conf)); err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, registerFile), r)
}

// amend changes the register of the hub in dir.
func amend(dir string, change func(*register) error) (r register, err error) {
	folder, err := os.Open(filepath.Join(dir, privateFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return r, model.Errorf(model.Configuration, "%s holds no hub; go to the folder in which you ran `rouse hub init`", dir)
	} else if err != nil {
		return r, err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return r, err
	}
	if err := readJSON(filepath.Join(dir, registerFile), &r); err != nil {
		return r, err
	}
	if err := change(&r); err != nil {
		return r, err
	}
	return r, r.write(dir)
}

// Amended is a change to a hub's keys.
type Amended struct {
	// Unheard has the address of each node that did not read its files again.
	Unheard []string
	// Copy, if the hub has several nodes, is the file that each must have.
	Copy string
}

// Invite makes a key for a worker of the hub in dir.
func Invite(ctx context.Context, dir, name string) (key Key, _ Amended, err error) {
	if err := model.CheckWorkerName(name); err != nil {
		return key, Amended{}, err
	}
	r, err := amend(dir, func(r *register) (err error) {
		if _, taken := r.Workers[name]; taken {
			return model.Errorf(model.Refused, "%s has a key already; for a new one, run `rouse hub revoke %[1]s` first", name)
		}
		key = Key{Addresses: r.Admin.Addresses, Certificate: r.Admin.Certificate, Worker: name}
		key.Seed, r.Workers[name], err = newSeed()
		return err
	})
	if err != nil {
		return key, Amended{}, err
	}
	return key, r.announce(ctx), nil
}

// Revoke takes a worker's key out of the hub in dir, which ends its connection.
// It may be repeated for one that is still listed, as when the hub was down.
func Revoke(ctx context.Context, dir, name string) (amended Amended, err error) {
	if err := model.CheckWorkerName(name); err != nil {
		return amended, err
	}
	var hadKey bool
	r, err := amend(dir, func(r *register) error {
		_, hadKey = r.Workers[name]
		delete(r.Workers, name)
		return nil
	})
	if err != nil {
		return amended, err
	}
	if hadKey {
		amended = r.announce(ctx)
	}
	if wasListed := r.unlist(ctx, name); !hadKey && !wasListed {
		return amended, model.Errorf(model.InvalidInput, "no worker named %q has a key to this hub", name)
	}
	return amended, nil
}

// unlist takes a worker off the list. If that fails, it stays there as unreachable.
func (r register) unlist(ctx context.Context, name string) (wasListed bool) {
	host, err := HostKey()
	if err != nil || !slices.Equal(host.Certificate, r.Admin.Certificate) {
		return false
	}
	link, err := Connect(ctx, host)
	if err != nil {
		return false
	}
	defer link.Close()
	_ = link.JS.DeleteConsumer(ctx, Errands, name)
	wasListed = link.JS.DeleteObjectStore(ctx, PacksPrefix+name) == nil
	if alive, err := link.JS.KeyValue(ctx, Alive); err == nil {
		_, _ = alive.PutString(ctx, name, Revoked)
	}
	return wasListed
}

func (r register) announce(ctx context.Context) (amended Amended) {
	if len(r.Admin.Addresses) > 1 {
		amended.Copy = usersFile
	}
	for _, address := range r.Admin.Addresses {
		key := r.Admin
		key.Addresses = []string{address}
		if !reload(ctx, key) {
			amended.Unheard = append(amended.Unheard, address)
		}
	}
	return amended
}

func reload(ctx context.Context, admin Key) (done bool) {
	link, err := Dial(admin)
	if err != nil {
		return false
	}
	defer link.Close()
	// A node that is just starting has read its files, and does not listen yet.
	const startTakes = 700 * time.Millisecond
	for began := time.Now(); !done && time.Since(began) < startTakes; {
		if done = link.Reach(ctx) == nil && link.reload(ctx); !done {
			sys.Pause(ctx, startTakes/20)
		}
	}
	return done
}

func (l *Link) reload(ctx context.Context) (done bool) {
	ctx, cancel := l.Within(ctx)
	defer cancel()
	defer time.AfterFunc(Patience, cancel).Stop()
	var answer struct{ Error json.RawMessage }
	reply, err := l.RequestWithContext(ctx, "$SYS.REQ.SERVER."+l.ConnectedServerId()+".RELOAD", nil)
	return err == nil && json.Unmarshal(reply.Data, &answer) == nil && answer.Error == nil
}
