// Package secret derives everything that keeps stored state unreadable from the one service secret.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"sync"
)

// Digest is a keyed hash.
type Digest [16]byte

// Keyring hashes and encrypts, each under a key of its own. It is safe for concurrent use.
type Keyring struct {
	hashers sync.Pool
	aead    cipher.AEAD
	block   cipher.Block
}

type hasher struct {
	mac    hash.Hash
	buffer []byte
}

// NewKeyring derives the keys from the secret.
func NewKeyring(secret string) *Keyring {
	derive := func(use string) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte("otp " + use))
		return mac.Sum(nil)
	}
	hashKey := derive("hash")
	return &Keyring{
		hashers: sync.Pool{New: func() any { return &hasher{mac: hmac.New(sha256.New, hashKey)} }},
		aead:    must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(derive("seal"))))),
		block:   must(aes.NewCipher(derive("block"))),
	}
}

// must is for constructors that fail only on a key of the wrong size.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Hash returns the keyed hash of a list of strings. Different lists never run together:
// ("ab", "c") and ("a", "bc") differ. Start the list with a word that says what it is.
func (k *Keyring) Hash(parts ...string) Digest {
	h := k.hashers.Get().(*hasher)
	defer k.hashers.Put(h)
	h.buffer = h.buffer[:0]
	for _, part := range parts {
		h.buffer = append(binary.AppendUvarint(h.buffer, uint64(len(part))), part...)
	}
	h.mac.Reset()
	h.mac.Write(h.buffer)
	h.buffer = h.mac.Sum(h.buffer[:0])
	return Digest(h.buffer)
}

// Name returns 96 bits of the Hash as 16 characters that are safe in a key name.
func (k *Keyring) Name(parts ...string) string {
	digest := k.Hash(parts...)
	var name [16]byte
	base64.RawURLEncoding.Encode(name[:], digest[:12])
	return string(name[:])
}

// Seal encrypts and authenticates plain. Only Open with the same context gives it back.
func (k *Keyring) Seal(plain []byte, context string) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(context))
}

// Open reverses Seal, and reports whether sealed was made by it.
func (k *Keyring) Open(sealed []byte, context string) ([]byte, bool) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(context))
	return plain, err == nil
}

// Scramble encrypts one block, so that an id can carry data without growing or revealing it.
func (k *Keyring) Scramble(block [16]byte) [16]byte {
	k.block.Encrypt(block[:], block[:])
	return block
}

// Unscramble reverses Scramble. A block that Scramble did not make gives noise.
func (k *Keyring) Unscramble(block [16]byte) [16]byte {
	k.block.Decrypt(block[:], block[:])
	return block
}
