package main_test

import (
	"testing"

	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
	"github.com/otp/otp/internal/store"
	"github.com/otp/otp/internal/testenv"
)

func TestSecretResetAsksFirstAndSparesOtherKeys(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	servertest.Start(t, "", server.Settings{Redis: store.Options{URL: redis.URL}}).Stop()
	redis.Client().Set(t.Context(), "another program's", "key", 0)

	c := newConsole(t, "OTP_REDIS_URL_FILE=redis-url", "OTP_LISTEN="+testenv.FreeAddr(t))
	c.write("redis-url", "\uFEFF"+redis.URL+"\r\n")
	c.run(1, "serve", "another secret", "OTP_SECRET")
	c.run(1, "secret reset", "forgets all pending codes", "nothing was changed")
	c.run(0, "secret reset --yes")
	if keys := redis.Client().Keys(t.Context(), "*").Val(); len(keys) != 1 {
		t.Errorf("Redis holds %q; want only the other program's key", keys)
	}
}
