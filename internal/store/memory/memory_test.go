package memory_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/otp/otp/internal/store/memory"
)

func TestAFullStoreRefusesUntilKeysExpire(t *testing.T) {
	now := time.Unix(1e9, 0)
	db := memory.New(func() time.Time { return now }, 10_000)
	set := func(i int) error {
		_, err := db.Eval(`return redis.call('SET', KEYS[1], 'x', 'PX', 60000)`, []string{strconv.Itoa(i)}, nil)
		return err
	}

	stored := 0
	for stored < 1000 && set(stored) == nil {
		stored++
	}
	if err := set(stored); err == nil || !strings.Contains(err.Error(), "OOM") {
		t.Fatalf("after %d keys: %v", stored, err)
	}
	if got, err := db.Eval(`return redis.call('GET', '0')`, nil, nil); got != "x" {
		t.Errorf("the first key reads %v, %v", got, err)
	}

	now = now.Add(61 * time.Second)
	if err := set(stored); err != nil {
		t.Errorf("after the keys expired: %v", err)
	}
}
