package hub

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/model"
)

// The files of a hub's folder. All that is secret, or large, is under privateFolder.
const (
	certificateFile = "hub.crt"
	privateFolder   = "hub-private"
	tlsKeyFile      = privateFolder + "/tls.key"
	registerFile    = privateFolder + "/register.json"
	usersFile       = privateFolder + "/users.conf"
)

// ClusterPortOffset leads from a node's port to the one on which other nodes reach it.
const ClusterPortOffset = 2000

// clusterSize is the number of nodes in a hub that outlasts the loss of one.
const clusterSize = 3

// Made is what [Init] wrote.
type Made struct {
	// Confs has a file for each address.
	Confs   []string
	HostKey string
}

// Init writes the files of a hub of one node or three in dir, and the host's key
// in the person's config folder.
func Init(dir string, addresses []string) (made Made, err error) {
	nodes, err := parseNodes(addresses)
	if err != nil {
		return made, err
	}
	if made.HostKey, err = configPath(hostFile); err != nil {
		return made, err
	}
	taken := []string{filepath.Join(dir, privateFolder), filepath.Join(dir, certificateFile), made.HostKey}
	for _, n := range nodes {
		made.Confs, taken = append(made.Confs, n.name+".conf"), append(taken, filepath.Join(dir, n.name+".conf"))
	}
	for _, path := range taken {
		if _, err := os.Lstat(path); err == nil {
			return made, model.Errorf(model.Refused, "%s exists already; to replace that hub, remove it first, and invite each worker again", path)
		}
	}
	certificate, err := writeCertificate(dir, nodes)
	if err != nil {
		return made, err
	}
	r := register{Admin: Key{Addresses: addresses, Certificate: certificate}, Workers: map[string]string{}}
	host := r.Admin
	var adminErr, hostErr error
	r.Admin.Seed, r.AdminPublic, adminErr = newSeed()
	host.Seed, r.HostPublic, hostErr = newSeed()
	if err := cmp.Or(adminErr, hostErr); err != nil {
		return made, err
	}
	err = errors.Join(writePrivate(filepath.Join(dir, privateFolder, ".gitignore"), []byte("*\n")), r.write(dir))
	for i, n := range nodes {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, made.Confs[i]), []byte(n.conf(dir, nodes)), 0o644))
	}
	if err != nil {
		return made, err
	}
	return made, writeJSON(made.HostKey, host)
}

// A node is one nats-server.
type node struct {
	name, host string
	port       int
}

func parseNodes(addresses []string) (nodes []node, err error) {
	if len(addresses) != 1 && len(addresses) != clusterSize {
		return nil, model.Errorf(model.InvalidInput, "give one address, or three for a hub that outlasts the loss of a machine")
	}
	hostName := regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	for i, address := range addresses {
		host, portText, _ := net.SplitHostPort(address) // what fails gives no host
		port, err := strconv.ParseUint(portText, 10, 16)
		if ip := net.ParseIP(host); err != nil || port == 0 || ip.IsUnspecified() || ip == nil && !hostName.MatchString(host) {
			return nil, model.Errorf(model.InvalidInput, "%q is not the HOST:PORT at which other machines reach the hub, such as hub.example.com:4222", address)
		}
		n := node{"hub", host, int(port)}
		if len(addresses) > 1 {
			n.name += fmt.Sprint("-", i+1)
			if n.port+ClusterPortOffset > 65535 || slices.Contains(addresses[:i], address) {
				return nil, model.Errorf(model.InvalidInput, "each node needs an address of its own, and a second port %d above its first; %s has not", ClusterPortOffset, address)
			}
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// listen is on every interface, since the address may be a router's, unless it is for this machine alone.
func (n node) listen(port int) string {
	if n.host == "localhost" || net.ParseIP(n.host).IsLoopback() {
		return net.JoinHostPort(n.host, strconv.Itoa(port))
	}
	return net.JoinHostPort("0.0.0.0", strconv.Itoa(port))
}

func (n node) conf(dir string, all []node) string {
	certificate, key := filepath.Join(dir, certificateFile), filepath.Join(dir, tlsKeyFile)
	conf := fmt.Sprintf(`# A hub for rouse. Start it with: nats-server -c %s.conf
server_name: %[1]s
listen: %q
ping_interval: "10s"

tls {
  cert_file: %q
  key_file: %q
  handshake_first: true
  timeout: 10
}
authorization { timeout: 10 }

jetstream {
  store_dir: %q
  # By default it may fill three quarters of the free disk.
  # max_file_store: 10GB
}

include %q
`, n.name, n.listen(n.port), certificate, key, filepath.Join(dir, privateFolder, n.name), usersFile)
	if len(all) == 1 {
		return conf
	}
	var routes []string
	for _, other := range all {
		routes = append(routes, "tls://"+net.JoinHostPort(other.host, strconv.Itoa(other.port+ClusterPortOffset)))
	}
	return conf + fmt.Sprintf(`
cluster {
  name: rouse
  listen: %q
  routes: %s
  no_advertise: true
  tls {
    cert_file: %q
    key_file: %q
    ca_file: %[3]q
    verify: true
  }
}
`, n.listen(n.port+ClusterPortOffset), quoted(routes), certificate, key)
}

func quoted(words []string) string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = strconv.Quote(word)
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// writeCertificate returns its hash. Clients pin that, and nodes know each other by it.
func writeCertificate(dir string, nodes []node) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "rouse hub"}, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, n := range nodes {
		if ip := net.ParseIP(n.host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, n.host)
		}
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err := cmp.Or(certificateErr, err); err != nil {
		return nil, err
	}
	hash := sha256.Sum256(certificate)
	return hash[:], errors.Join(
		writePrivate(filepath.Join(dir, tlsKeyFile), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})),
		os.WriteFile(filepath.Join(dir, certificateFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644))
}
