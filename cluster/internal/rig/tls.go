package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// TLS puts servers behind TLS, which Temporal's development server does not speak.
type TLS struct {
	// Certificate and Key are files. The one certificate serves as authority, server and client.
	Certificate, Key string
}

// NewTLS makes a certificate for 127.0.0.1.
func NewTLS(t testing.TB) TLS {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(loopback)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	write := func(kind string, contents []byte) string {
		path := filepath.Join(t.TempDir(), "test.pem")
		Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: contents}), 0o600))
		return path
	}
	return TLS{write("CERTIFICATE", certificate), write("PRIVATE KEY", private)}
}

// Proxy returns an address that leads to a server. For gRPC it speaks HTTP/2, and demands the client's certificate.
func (f TLS) Proxy(t testing.TB, server string, grpc bool) string {
	pair, err := tls.LoadX509KeyPair(f.Certificate, f.Key)
	Must(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if grpc {
		config.NextProtos = []string{"h2"}
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs = x509.NewCertPool()
		config.ClientCAs.AddCert(pair.Leaf)
	}
	listener, err := tls.Listen("tcp", loopback+":0", config)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, server)
		}
	}()
	return listener.Addr().String()
}

func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
