package main

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"log"
	"net/http"

	"github.com/otp/otp/client"
)

const nameTaken = "That name is taken."

var templates = template.Must(template.ParseFS(files, "templates/*.html"))

// page is what a template shows.
type page struct {
	Name, Phone string
	Problem     string
	ResendIn    int // seconds
}

func render(w http.ResponseWriter, name string, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	if p.Problem != "" {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	if err := templates.ExecuteTemplate(w, name, p); err != nil {
		log.Print(err)
	}
}

func blank(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { render(w, name, page{}) }
}

// explain words a refusal for the person. It never says which defence refused.
func explain(err error) string {
	if refused, ok := errors.AsType[*client.Error](err); ok {
		switch refused.Code {
		case client.ErrWrongCode:
			if refused.AttemptsLeft == 0 {
				return "That code is wrong, and that was the last try. Ask for a new code."
			}
			return fmt.Sprintf("That code is wrong. Tries left: %d.", refused.AttemptsLeft)
		case client.ErrExpired, client.ErrTooManyAttempts, client.ErrNotFound, client.ErrAlreadyUsed:
			return "That code no longer works. Ask for a new one."
		case client.ErrRateLimited:
			return cmp.Or(refused.Message, fmt.Sprintf("Too many tries. Try again in %v.", refused.RetryAfter))
		case client.ErrInvalidPhone, client.ErrNumberTypeBlocked:
			return "Enter a mobile number with its country code, such as +44 7400 123456."
		case client.ErrCountryBlocked, client.ErrSuspectedPumping, client.ErrDeliveryFailed:
			return "We cannot text this number right now."
		case client.ErrBlocked:
			return "We cannot go on with this request. Contact support."
		case client.ErrInvalidRequest:
			return "Check what you typed, and try again."
		}
	}
	log.Print(err)
	return "Something went wrong on our side. Try again shortly."
}
