// Webapp is a small site with signup, a guarded password login and an SMS step. Its accounts
// and sessions live in memory.
//
//	OTP_API_KEY=... go run ./examples/webapp
package main

import (
	"embed"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/otp/otp/client"
)

//go:embed static templates
var files embed.FS

func main() {
	listen := flag.String("listen", "127.0.0.1:3000", "the site's address")
	service := flag.String("otp", "http://127.0.0.1:8080", "the otp service's URL")
	flag.Parse()

	otp, err := client.New(*service, os.Getenv("OTP_API_KEY"))
	if err != nil {
		log.Fatalf("%v (set OTP_API_KEY, and -otp if the service is elsewhere)", err)
	}
	site := &http.Server{Addr: *listen, Handler: newApp(otp, passwordRounds), ReadTimeout: 10 * time.Second}
	log.Printf("open http://%s", *listen)
	log.Fatal(site.ListenAndServe())
}

type app struct {
	otp      *client.Client
	proxies  client.Proxies // none: behind a load balancer, list its ranges here
	accounts *accounts
	sessions *sessions
}

func newApp(otp *client.Client, rounds int) http.Handler {
	a := &app{otp: otp, accounts: newAccounts(rounds), sessions: newSessions()}
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", a.home)
	mux.HandleFunc("GET /signup", blank("signup"))
	mux.HandleFunc("POST /signup", a.signup)
	mux.HandleFunc("GET /login", blank("login"))
	mux.HandleFunc("POST /login", a.login)
	mux.HandleFunc("GET /verify", a.halfway(askForCode))
	mux.HandleFunc("POST /verify", a.halfway(a.verify))
	mux.HandleFunc("POST /resend", a.halfway(a.resend))
	mux.HandleFunc("POST /logout", a.logout)
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, 4<<10))
}
