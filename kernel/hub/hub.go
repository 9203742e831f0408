// Package hub embeds the NATS server through which notebooks reach workers.
package hub

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"gpusim/internal/remote/queue"
)

// DefaultListen is NATS's port, for this machine only.
const DefaultListen = "127.0.0.1:4222"

// A Hub is a running server.
type Hub struct {
	// Address is what workers and notebooks are given.
	Address string
	server  *server.Server
	lock    *flock.Flock
}

// Start listens at HOST:PORT, where port 0 means any that is free, and keeps
// sweeps in dir. Every client needs the credential, and TLS.
func Start(listen, dir string, credential *queue.Credential, log func(format string, args ...any)) (*Hub, error) {
	host, portText, err := net.SplitHostPort(listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("cannot listen at %q: give HOST:PORT, such as 0.0.0.0:4222 for all of this machine's addresses", listen)
	}
	certificate, err := tls.X509KeyPair([]byte(credential.Certificate), []byte(credential.Key))
	if err != nil || credential.Token == "" {
		return nil, fmt.Errorf("%s is not a credential that gpusim hub wrote: name a new file with --credential", credential.Path)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	h := &Hub{lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := h.lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, fmt.Errorf("another hub keeps its sweeps in %s: stop it, or give this one its own --dir", dir))
	}
	h.server, err = server.NewServer(&server.Options{
		ServerName: "gpusim", Host: cmp.Or(host, "0.0.0.0"), Port: cmp.Or(int(port), server.RANDOM_PORT), NoSigs: true,
		JetStream: true, StoreDir: dir, DisableJetStreamBanner: true,
		Authorization: credential.Token, AuthTimeout: 10,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}, TLSTimeout: 10,
	})
	if err != nil {
		return nil, errors.Join(err, h.lock.Close())
	}
	l := &logger{log, make(chan error, 1)}
	h.server.SetLogger(l, false, false)
	h.server.Start()
	for !h.server.ReadyForConnections(50 * time.Millisecond) {
		if len(l.fatal) > 0 {
			h.Stop()
			return nil, <-l.fatal
		}
	}
	address := h.server.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		name, _ := os.Hostname()
		host = cmp.Or(name, "localhost")
	}
	h.Address = net.JoinHostPort(host, strconv.Itoa(address.Port))
	return h, nil
}

// Stop shuts the server down. Its sweeps go on when one starts on the same folder.
func (h *Hub) Stop() {
	h.server.Shutdown()
	h.server.WaitForShutdown()
	_ = h.lock.Close()
}

// logger passes on the server's complaints. Its traces would show credentials.
type logger struct {
	log   func(format string, args ...any)
	fatal chan error
}

func (l *logger) Warnf(format string, args ...any)  { l.log(format, args...) }
func (l *logger) Errorf(format string, args ...any) { l.log(format, args...) }
func (*logger) Noticef(string, ...any)              {}
func (*logger) Debugf(string, ...any)               {}
func (*logger) Tracef(string, ...any)               {}

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- errors.New("the hub cannot start: " + fmt.Sprintf(format, args...)):
	default:
	}
}
