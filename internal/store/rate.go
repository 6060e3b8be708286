package store

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
)

// RatePrefix is what redis_rate puts before each key.
const RatePrefix = "rate:"

// Rate returns a redis_rate limiter whose scripts run as this store's own do: in shared round
// trips, at most once, and in the process where there is no Redis. Its Reset is not supported.
func (s *Store) Rate() *redis_rate.Limiter {
	return redis_rate.NewLimiter(&rateClient{store: s})
}

// rateClient is the part of a Redis client that redis_rate's Allow methods call.
type rateClient struct {
	redis.Cmdable
	store   *Store
	scripts sync.Map // by the SHA-1 of redis_rate's source
}

// A plain script reads KEYS and ARGV; as a call, it finds them among its locals.
const plainScriptHead = `return function(KEYS, args)
local ARGV, at = {}, 1
while at <= #args do ARGV[#ARGV + 1], at = unpack('<Hc0', args, at) end`

func (c *rateClient) Eval(ctx context.Context, source string, keys []string, args ...any) *redis.Cmd {
	sha := shaOf(source)
	c.scripts.LoadOrStore(sha, NewScript(plainScriptHead, source, "end"))
	return c.EvalSha(ctx, sha, keys, args...)
}

func (c *rateClient) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	script, ok := c.scripts.Load(sha)
	if !ok {
		return redis.NewCmdResult(nil, redis.ErrNoScript)
	}
	call := &Call{Script: script.(*Script), Keys: keys}
	for _, arg := range args {
		call.Args = call.Args.Text(fmt.Sprint(arg))
	}
	err := c.store.RunAll(ctx, call)
	return redis.NewCmdResult(call.result, err)
}
