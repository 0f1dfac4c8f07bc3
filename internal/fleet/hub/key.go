package hub

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/nats-io/nkeys"

	"rouse/internal/sys"
	"rouse/model"
)

// Key is all that it takes to connect to a hub.
type Key struct {
	Addresses []string `json:"addresses"`
	// Certificate is the SHA-256 of the only certificate that the hub may show.
	Certificate []byte `json:"certificate"`
	// Worker is empty in a host's key.
	Worker string `json:"worker,omitempty"`
	Seed   string `json:"seed"`
}

const tokenPrefix = "rouse-"

// Token is the key as one word.
func (k Key) Token() string {
	encoded, _ := json.Marshal(k) // strings and bytes always encode
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(encoded)
}

// IsToken reports whether some text begins as a token does.
func IsToken(text string) bool { return strings.HasPrefix(text, tokenPrefix+"eyJ") } // which is {" in base64

// ParseToken reads a worker's key.
func ParseToken(token string) (key Key, err error) {
	// An editor, a mail or a shell may add blanks, line ends, quotes, a byte-order mark or the zeros of UTF-16.
	text, marked := strings.CutPrefix(regexp.MustCompile(`[^\w-]`).ReplaceAllString(token, ""), tokenPrefix)
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if !marked || err != nil || json.Unmarshal(encoded, &key) != nil || !key.isWhole() || model.CheckWorkerName(key.Worker) != nil {
		return Key{}, model.Errorf(model.InvalidInput, "that is not a worker's token, or not all of it; give what `rouse hub invite NAME` printed")
	}
	return key, nil
}

func (k Key) isWhole() bool {
	_, err := nkeys.FromSeed([]byte(k.Seed))
	return err == nil && len(k.Addresses) > 0
}

func newSeed() (seed, public string, err error) {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return "", "", err
	}
	secret, seedErr := pair.Seed()
	public, err = pair.PublicKey()
	return string(secret), public, errors.Join(seedErr, err)
}

// The files in the person's config folder.
const (
	hostFile   = "hub.json"
	workerFile = "worker.json"
)

func configPath(name string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", model.Errorf(model.Configuration, "there is no hub, since rouse has no folder for its key: %v", err)
	}
	return filepath.Join(dir, "rouse", name), nil
}

// ErrNoHub means that the person has no host's key.
var ErrNoHub = model.Errorf(model.Configuration, "there is no hub for workers; make one with `rouse hub init HOST:PORT`")

// HostKey reads the key with which this person's hosts connect.
func HostKey() (key Key, err error) {
	path, err := configPath(hostFile)
	if err == nil {
		err = readJSON(path, &key)
	}
	switch {
	case path == "", errors.Is(err, fs.ErrNotExist):
		return key, ErrNoHub
	case err == nil && (!key.isWhole() || key.Worker != ""):
		return key, model.Errorf(model.Configuration, "%s is not a host's key; copy the one that `rouse hub init` wrote", path)
	}
	return key, err
}

// Membership is what a worker remembers from joining.
type Membership struct {
	Key
	Jobs int `json:"jobs"`
}

// Joined reads what [Membership.Save] wrote.
func Joined() (m Membership, err error) {
	path, err := configPath(workerFile)
	if err == nil {
		err = readJSON(path, &m)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!m.isWhole() || model.CheckWorkerName(m.Worker) != nil || m.Jobs < 1) {
		err = model.Errorf(model.Configuration, "this machine has joined no hub; give `rouse worker --join -` the token from `rouse hub invite NAME`")
	}
	return m, err
}

// Save keeps the membership in the person's config folder.
func (m Membership) Save() error {
	path, err := configPath(workerFile)
	if err != nil {
		return err
	}
	return writeJSON(path, m)
}

func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return model.Errorf(model.Configuration, "%s is damaged: %v", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writePrivate(path, append(encoded, '\n'))
}

func writePrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return sys.ReplaceFileDurably(path, func(draft *os.File) error {
		_, err := draft.Write(content)
		return err
	})
}
