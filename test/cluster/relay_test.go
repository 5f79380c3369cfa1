package cluster

import (
	"bufio"
	"io"
	"net"
	"strconv"
	"strings"
)

// relay listens on loopback, and joins each connection to one to a server.
// What the client sends goes through pass, and the connection ends when that returns.
func (c *cluster) relay(server string, pass func(to io.Writer, from *bufio.Reader)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	c.Cleanup(func() { listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go func() {
				defer near.Close()
				far, err := net.Dial("tcp", server)
				if err != nil {
					return
				}
				defer far.Close()
				go func() {
					_, _ = io.Copy(near, far)
					near.Close()
				}()
				pass(far, bufio.NewReader(near))
			}()
		}
	}()
	return listener.Addr().String()
}

// nextOperation reads one of the NATS protocol, with its payload.
func nextOperation(from *bufio.Reader) ([]byte, error) {
	line, err := from.ReadString('\n')
	words := strings.Fields(line)
	if err != nil || len(words) < 3 || words[0] != "PUB" && words[0] != "HPUB" {
		return []byte(line), err
	}
	size, _ := strconv.Atoi(words[len(words)-1])
	whole := append([]byte(line), make([]byte, size+len("\r\n"))...)
	_, err = io.ReadFull(from, whole[len(line):])
	return whole, err
}
