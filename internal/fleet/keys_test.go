package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"rouse/internal/fleet/fleettest"
	"rouse/internal/fleet/hub"
	"rouse/model"
)

func (s *site) refuses(machine *fleettest.Worker, code int, why string) {
	s.Helper()
	machine.Start()
	s.equal(machine.Exit(), code)
	s.mentions(machine.Said(), why)
	_, err := os.Stat(filepath.Join(machine.Home, ".config"))
	s.equal(os.IsNotExist(err), true)
}

func TestAKeyThatIsWrongRevokedOrAnothersIsRefusedWithASentence(t *testing.T) {
	s, elsewhere := newSite(t, 1), newSite(t, 1)
	h, box := s.newHost(":"), s.Invite("box", 1)
	h.join(box)
	altered := func(token string, change func(*hub.Key)) *fleettest.Worker {
		key := must(hub.ParseToken(token))
		change(&key)
		return s.Machine(key.Worker, key.Token(), 1)
	}
	foreign := elsewhere.Rouse("hub", "invite", "box")
	s.refuses(s.Machine("box", box.Token[:100], 1), 2, "not a worker's token")
	s.refuses(altered(foreign, func(k *hub.Key) { k.Addresses = s.Addresses }), 1, "is not the one that the key of box was made for")
	s.refuses(altered(foreign, func(k *hub.Key) { k.Addresses, k.Certificate = s.Addresses, s.Key.Certificate }), 1, "refuses the key of box")
	s.refuses(altered(box.Token, func(k *hub.Key) { k.Worker = "other" }), 1, "knows the key of other as another's")
	s.refuses(s.Machine("box", box.Token, 1), 1, "running elsewhere")

	s.Rouse("hub", "revoke", "box")
	s.equal(box.Exit(), 1)
	s.mentions(box.Said(), "refuses the key of box, which was revoked")
	s.equal(strings.TrimSpace(s.Rouse("workers", "--json")), "[]")
	s.until(h.Fleet, func(seen model.Workers) bool { return seen.ConnectedAt != 0 && len(seen.All) == 0 })

	// Its name may have a new key.
	box.Token = s.Rouse("hub", "invite", "box")
	h.equal(h.play(h.join(box), h.request(h.base), "cat a"), "a")

	s.Key.Seed = elsewhere.Key.Seed
	_, err := s.dial(nil).Survey(s.ctx)
	s.mentions(err, "refuses the host's key")
	s.equal(model.CodeOf(err), model.Refused)
}

func TestAWorkerThatWasRevokedWhileTheHubWasDownCanBeTakenOffTheList(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	box := h.Invite("box", 1)
	h.play(h.join(box), h.request(h.base), "true")
	h.Nodes[0].Signal(syscall.SIGTERM)
	h.Nodes[0].Exit()
	h.Rouse("hub", "revoke", "box")
	h.Start()
	h.equal(box.Exit(), 1)
	h.untilStatus(h.Fleet, "box", model.WorkerUnreachable)
	h.Rouse("hub", "revoke", "box")
	h.until(h.Fleet, func(seen model.Workers) bool { return seen.ConnectedAt != 0 && len(seen.All) == 0 })
}

func TestATokenIsReadWhateverItWasCopiedThrough(t *testing.T) {
	s := newSite(t, 1)
	s.Start()
	f := s.dial(nil)
	for name, mangle := range map[string]func(string) string{
		"notepad":    func(token string) string { return "\ufeff" + token + "\r\n" },
		"powershell": func(token string) string { return "\xff\xfe" + strings.ReplaceAll(token+"\r\n", "", "\x00")[1:] },
		"mail":       func(token string) string { return "\n> " + token[:72] + "\n> " + token[72:] + "\n\nRegards\n" },
		"quoted":     func(token string) string { return `  "` + token + `" ` },
	} {
		s.Machine(name, mangle(strings.TrimSpace(s.Rouse("hub", "invite", name))), 1).Start()
		s.untilStatus(f, name, model.WorkerReady)
	}
}

func TestAKeyIsNotRefusedWhileAnotherIsMade(t *testing.T) {
	s := newSite(t, 1)
	s.Start()
	var inviting sync.WaitGroup
	defer inviting.Wait()
	for i := range 30 {
		inviting.Go(func() {
			key, _, err := hub.Invite(s.ctx, s.Dir, fmt.Sprint("box", i))
			if s.equal(err, nil); err == nil {
				link, err := hub.Connect(s.ctx, key)
				if s.equal(err, nil); err == nil {
					link.Close()
				}
			}
		})
	}
}

func TestTheHubLetsInNobodyWithoutAKeyAndAWorkerOnlyToItsOwn(t *testing.T) {
	s := newSite(t, 1)
	h, token := s.newHost(":"), s.Rouse("hub", "invite", "box")
	h.join(s.Invite("other", 1))
	_, err := nats.Connect("tls://"+s.Addresses[0], nats.TLSHandshakeFirst(), nats.RootCAs(filepath.Join(s.Dir, "hub.crt")))
	s.equal(errors.Is(err, nats.ErrAuthorization), true)

	link := must(hub.Connect(s.ctx, must(hub.ParseToken(token))))
	defer link.Close()
	denied := func(subject string, err error) {
		s.Helper()
		s.ok(errors.Join(err, link.Flush()))
		s.mentions(link.LastError(), `"`+subject+`"`)
	}
	for _, subject := range []string{
		hub.Calls("other"), hub.Replies("other") + "x.y", hub.Asks("other", "x"), hub.Vacate("other"), hub.Roll, "order.any.x", "errand.other.x",
		"$KV.ALIVE.other", "$O.packs-other.C.x", "$JS.API.DIRECT.GET.OBJ_packs-other.x", "$JS.API.CONSUMER.MSG.NEXT.ERRANDS.other", "$JS.API.STREAM.CREATE.X",
	} {
		denied(subject, link.Publish(subject, nil))
	}
	for _, subject := range []string{">", hub.Calls("other"), hub.Replies("other") + ">", hub.Inbox("other") + ".>", "_INBOX.>", "$O.packs-other.>"} {
		_, err := link.SubscribeSync(subject)
		denied(subject, err)
	}
}
