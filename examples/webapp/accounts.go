package main

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"regexp"
	"sync"
)

// passwordRounds of PBKDF2 make each guess at a stolen hash slow.
const passwordRounds = 600_000

var validName = regexp.MustCompile(`^[a-z0-9._-]{2,32}$`)

type account struct {
	name, phone string
	password    hashed
}

type hashed struct {
	salt [16]byte
	key  []byte
}

// accounts stands in for a table of users.
type accounts struct {
	rounds int
	byName sync.Map
}

func newAccounts(rounds int) *accounts { return &accounts{rounds: rounds} }

func (a *accounts) has(name string) bool {
	_, ok := a.byName.Load(name)
	return ok
}

// add reports false if the name is taken.
func (a *accounts) add(owner account) bool {
	_, taken := a.byName.LoadOrStore(owner.name, owner)
	return !taken
}

// authenticate takes as long for an unknown name as for a wrong password.
func (a *accounts) authenticate(name, password string) (account, bool) {
	stored, _ := a.byName.Load(name)
	owner, _ := stored.(account)
	return owner, subtle.ConstantTimeCompare(a.derive(password, owner.password.salt), owner.password.key) == 1
}

func (a *accounts) hash(password string) (h hashed) {
	rand.Read(h.salt[:])
	h.key = a.derive(password, h.salt)
	return h
}

func (a *accounts) derive(password string, salt [16]byte) []byte {
	key, err := pbkdf2.Key(sha256.New, password, salt[:], a.rounds, sha256.Size)
	if err != nil {
		panic(err) // only for sizes other than these
	}
	return key
}
