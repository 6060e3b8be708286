package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/otp/otp/client"
	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
)

func Example() {
	baseURL, key, messages, stop := exampleService()
	defer stop()
	ctx := context.Background()

	otp, err := client.New(baseURL, key)
	if err != nil {
		panic(err)
	}
	sent, err := otp.Send(ctx, client.SendRequest{To: "+44 7400 123456", IP: "203.0.113.9", Purpose: "signup", Context: "session-1"})
	if err != nil {
		panic(err)
	}
	fmt.Println("sent to", sent.To, "and may be sent again in", sent.ResendAfter)

	for _, typed := range []string{"1234", messages.Code(sent.To)} {
		approval, err := otp.Check(ctx, client.Ref{ID: sent.ID, Context: "session-1", IP: "203.0.113.9"}, typed)
		var refused *client.Error
		switch {
		case err == nil:
			fmt.Println("verified", approval.To)
		case errors.Is(err, client.ErrWrongCode) && errors.As(err, &refused):
			fmt.Println("wrong;", refused.AttemptsLeft, "attempts left")
		default:
			panic(err)
		}
	}
	// Output:
	// sent to +447400123456 and may be sent again in 1m0s
	// wrong; 4 attempts left
	// verified +447400123456
}

// Only failed logins count: the fourth within five minutes is turned away.
func ExampleGate_Succeeded() {
	baseURL, key, _, stop := exampleService()
	defer stop()
	otp, err := client.New(baseURL, key)
	if err != nil {
		panic(err)
	}

	gate := otp.Limit("login")
	byAccount := gate.By(func(r *http.Request) client.Subject { return client.Subject{Account: r.FormValue("name")} })
	login := byAccount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") != "right" {
			http.Error(w, "Wrong name or password.", http.StatusUnauthorized)
			return
		}
		if err := gate.Succeeded(r.Context()); err != nil {
			log.Print(err) // the login stands, and stays counted
		}
	}))

	for _, password := range []string{"right", "a", "b", "c", "d"} {
		w := httptest.NewRecorder()
		login.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/login?name=alice&password="+password, nil))
		fmt.Println(w.Code)
	}
	// Output:
	// 200
	// 401
	// 401
	// 401
	// 429
}

// exampleService runs the real service with its default policy, and keeps its messages.
func exampleService() (baseURL, key string, messages *servertest.Outbox, stop func()) {
	dir, err := os.MkdirTemp("", "otp")
	if err != nil {
		panic(err)
	}
	messages = new(servertest.Outbox)
	ctx, cancel := context.WithCancel(context.Background())
	s, err := server.New(ctx, server.Settings{Loopback: true, DataDir: dir, Substitute: messages})
	if err != nil {
		panic(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	return "http://" + listener.Addr().String(), s.Settings.APIKey, messages, func() {
		cancel()
		if err := errors.Join(<-served, os.RemoveAll(dir)); err != nil {
			panic(err)
		}
	}
}
