package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/qualimaster/qualimaster/layers/data/message"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/layers/data/secure"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The files beside the spool's segments.
const (
	addressFile = "address"
	// releasedFile holds the position of the latest checkpoint, where a start from the beginning begins.
	releasedFile = "released"
)

// closeGrace lets the requests in progress be answered.
const closeGrace = time.Second

type readPosition struct{ Offset, Records, Watermark int64 }

// source reads what its intake has put in the spool.
type source struct {
	*message.Decoder
	dir    string
	spool  *spool
	cursor *cursor
	at     readPosition
	server *http.Server
	served chan struct{}
}

func checkSource(o sdk.Opening) error {
	_, identityErr := serverIdentity(o)
	_, positionErr := startOf(o)
	return errors.Join(identityErr, positionErr)
}

// serverIdentity checks the account, and returns its certificate if it has one.
func serverIdentity(o sdk.Opening) ([]tls.Certificate, error) {
	identity, identityErr := secure.Identity(o)
	host, hostErr := listenHost(o.With)
	switch name := o.With["account"].Text; {
	case identityErr != nil || hostErr != nil:
		return nil, errors.Join(identityErr, hostErr)
	case o.Account["token"] == "":
		return nil, fmt.Errorf("account %s has no token for senders to show; add one with qmctl account set %[1]s token", name)
	case identity == nil && !isLoopback(host):
		return nil, fmt.Errorf("will not listen on %q without TLS; give account %s a cert and key, or listen on 127.0.0.1", o.With["listen"].Text, name)
	}
	return identity, nil
}

// startOf returns the opening's position or, without one, that of the first record that no checkpoint has covered.
func startOf(o sdk.Opening) (at readPosition, err error) {
	first, _, end, err := segments(o.Dir).extent()
	if err != nil {
		return at, err
	}
	if len(o.From) == 0 {
		released, _ := os.ReadFile(filepath.Join(o.Dir, releasedFile)) // without it, all that is kept is read
		if position.Decode(released, &at) != nil || at.Offset > end {
			at = readPosition{}
		}
		return readPosition{Offset: max(first, at.Offset), Watermark: sdk.NoWatermark}, nil
	}
	if err = position.Decode(o.From, &at); err == nil && (at.Offset < first || at.Offset > end) {
		err = fmt.Errorf("%s no longer holds the records at the checkpoint", o.Dir)
	}
	return at, err
}

func openSource(o sdk.Opening) (sdk.Source, error) {
	identity, err := serverIdentity(o)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", o.With["listen"].Text)
	if err != nil {
		return nil, err
	}
	url := "http://" + listener.Addr().String()
	if identity != nil {
		listener, url = tls.NewListener(listener, &tls.Config{Certificates: identity}), "https://"+listener.Addr().String()
	}
	s := &source{dir: o.Dir, served: make(chan struct{})}
	if err := s.openSpool(o); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	maxBody := o.With["max_body"].Int()
	s.server = &http.Server{
		Handler:        &intake{token: o.Account["token"], maxBody: maxBody, spool: s.spool, turns: make(chan struct{}, heldBytes/maxBody)},
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug), // strangers must not fill the log
	}
	go func() {
		defer close(s.served)
		s.spool.publish(nil, s.server.Serve(listener))
	}()
	o.Log.Info("the source takes records", "url", url)
	if err := os.WriteFile(filepath.Join(o.Dir, addressFile), []byte(url+"\n"), 0o600); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *source) openSpool(o sdk.Opening) (err error) {
	if s.Decoder, err = message.NewDecoder(o.Records, o.With); err != nil {
		return err
	}
	if s.at, err = startOf(o); err != nil {
		return err
	}
	if s.spool, err = openSpool(segments(o.Dir), s.at.Offset, o.With["buffer"].Int()); err != nil {
		return err
	}
	if s.cursor, err = segments(o.Dir).readFrom(s.at.Offset); err != nil {
		return errors.Join(err, s.spool.close())
	}
	return nil
}

func (s *source) Read(ctx context.Context) (sdk.Reading, error) {
	end, came, err := s.spool.await(ctx)
	if err != nil {
		return sdk.Reading{}, err
	}
	for s.cursor.offset < end && !s.Full() {
		line, err := s.cursor.next()
		if err != nil {
			return sdk.Reading{}, err
		}
		s.at.Records++
		s.Add(line, s.at.Records)
	}
	s.spool.advance(s.cursor.offset, int64(s.Len()))
	reading := s.Take("http", s.at.Watermark)
	s.at.Offset, s.at.Watermark = s.cursor.offset, reading.Watermark
	reading.Due, reading.Position = came, position.Encode(s.at)
	return reading, nil
}

// Release implements sdk.Releaser.
func (s *source) Release(covered sdk.Position) error {
	var at readPosition
	if err := position.Decode(covered, &at); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(s.dir, releasedFile), covered, 0o600), s.spool.release(at.Offset))
}

func (s *source) Backlog() (records int64, paced bool) {
	records, _ = s.spool.counts()
	return records, true
}

// Condition implements sdk.Remote.
func (s *source) Condition() (arrived int64, trouble error) {
	_, arrived = s.spool.counts()
	return arrived, nil
}

func (s *source) Close() error {
	_ = os.Remove(filepath.Join(s.dir, addressFile)) // the next opening replaces it
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close()
	}
	<-s.served
	s.cursor.close()
	return s.spool.close()
}
