package ssh_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"testing"

	"golang.org/x/crypto/ssh"
)

// server is an ssh server on loopback that asks scripted questions.
type server struct {
	port    string
	answers chan string
}

// serve starts a server. Each attempt is a list of prompts, and only the last
// attempt succeeds. With a key, that key must come first. It forwards only to next.
func serve(t *testing.T, key ssh.PublicKey, next *server, attempts ...[]string) *server {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s := &server{port: port, answers: make(chan string, 64)}

	ask := func(_ ssh.ConnMetadata, challenge ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		prompts := attempts[0]
		attempts = attempts[1:]
		for _, prompt := range prompts {
			answers, err := challenge("", "", []string{prompt}, []bool{false})
			if err != nil {
				return nil, err
			}
			s.answers <- answers[0]
		}
		if len(attempts) > 0 {
			return nil, errors.New("rejected")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{KeyboardInteractiveCallback: ask}
	if key != nil {
		config = &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
			if ssh.FingerprintSHA256(offered) != ssh.FingerprintSHA256(key) {
				return nil, errors.New("unknown key")
			}
			return nil, &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: ask}}
		}}
	}
	config.AddHostKey(must(ssh.NewSignerFromKey(newKey())))

	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		defer connection.Close()
		_, channels, requests, err := ssh.NewServerConn(connection, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for opening := range channels {
			channel, requests, err := opening.Accept()
			switch {
			case err != nil:
			case opening.ChannelType() == "session":
				go run(channel, requests)
			default:
				go forward(channel, next)
			}
		}
	}()
	return s
}

// run runs the one command that the test's client sends.
func run(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var payload struct{ Command string }
		isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(isCommand, nil)
		if !isCommand {
			continue
		}
		command := exec.Command("sh", "-c", payload.Command)
		command.Stdout, command.Stderr = channel, channel.Stderr()
		input := must(command.StdinPipe())
		go func() { _, _ = io.Copy(input, channel); _ = input.Close() }()
		_ = command.Run()
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(command.ProcessState.ExitCode())}))
		return
	}
}

func forward(channel ssh.Channel, next *server) {
	defer channel.Close()
	connection := must(net.Dial("tcp", "127.0.0.1:"+next.port))
	go func() { _, _ = io.Copy(connection, channel); _ = connection.Close() }()
	_, _ = io.Copy(channel, connection)
}

// host is the server's block in ssh_config.
func (s *server) host(name string) string {
	return fmt.Sprintf("Host %s\n HostName 127.0.0.1\n Port %s\n HostKeyAlias %[1]s\n", name, s.port)
}

// heard returns every answer so far.
func (s *server) heard() []string {
	var answers []string
	for len(s.answers) > 0 {
		answers = append(answers, <-s.answers)
	}
	return answers
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
