package secret_test

import (
	"testing"

	"github.com/otp/otp/internal/secret"
)

// Key names in Redis are made of these hashes, so a change here forgets every counter and code.
func TestNamesAreStable(t *testing.T) {
	if got, want := secret.NewKeyring("secret").Name("phone", "+447400123456"), "MFePu32VKzU9MN-U"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHashKeepsPartsAndSecretsApart(t *testing.T) {
	a, b := secret.NewKeyring("a"), secret.NewKeyring("b")
	if a.Hash("ab", "c") == a.Hash("a", "bc") || a.Hash("x") == b.Hash("x") {
		t.Error("different inputs share a hash")
	}
}

func TestOpenNeedsTheSameSecretAndContext(t *testing.T) {
	keys := secret.NewKeyring("a")
	sealed := keys.Seal([]byte("042917"), "here")
	if plain, ok := keys.Open(sealed, "here"); !ok || string(plain) != "042917" {
		t.Errorf("opened %q, %v", plain, ok)
	}
	_, elsewhere := keys.Open(sealed, "there")
	_, otherSecret := secret.NewKeyring("b").Open(sealed, "here")
	_, cut := keys.Open(sealed[:5], "here")
	if elsewhere || otherSecret || cut {
		t.Errorf("opened in another context: %v, with another secret: %v, cut short: %v", elsewhere, otherSecret, cut)
	}
}
