package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/otp/otp/internal/database"
	"github.com/otp/otp/internal/store"
)

// Instances that share a Redis must share its secret, or each counts on its own and no limit
// holds; and its database, or each has its own keys, lists and audit log. The first instance
// binds the Redis to both, and the others compare.
var (
	secretBinding   = store.Key("binding", "secret")
	dialectBinding  = store.Key("binding", "dialect")
	databaseBinding = store.Key("binding", "database")
)

var (
	errOtherSecret = errors.New("this Redis is in use with another secret: give every instance the same OTP_SECRET, " +
		"or run `otp secret reset` to bind it anew")
	errOtherDatabase = errors.New("this Redis is in use with another database: give every instance the same OTP_DATABASE_URL " +
		"(SQLite serves one instance) and OTP_SECRET, or run `otp secret reset --keep-state` to bind it anew")
)

// bind does not wait for a Postgres that is away; then only its being Postgres is compared.
func (s *Server) bind(ctx context.Context) error {
	if err := s.claim(ctx, secretBinding, s.Keys.Name("binding"), errOtherSecret); err != nil {
		return err
	}
	if err := s.claim(ctx, dialectBinding, string(s.DB.Dialect), errOtherDatabase); err != nil {
		return err
	}
	briefly, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	identity, err := s.DB.Identity(briefly)
	if err != nil && s.DB.Dialect == database.Postgres {
		s.Log.Warn("Postgres is unavailable, so the audit log waits in the journal", "error", err)
		return nil
	} else if err != nil {
		return err
	}
	return s.claim(ctx, databaseBinding, identity, errOtherDatabase)
}

func (s *Server) claim(ctx context.Context, key, value string, mismatch error) error {
	bound, err := s.Store.Claim(ctx, key, value, 0)
	if err != nil {
		return fmt.Errorf("cannot write to Redis: %w", err)
	}
	if bound != "" && bound != value {
		return mismatch
	}
	return nil
}

// Unbind frees a Redis for the next instance that starts. Unless keepState is set, it also deletes
// all that the service has stored there, which a new secret could not read.
func Unbind(ctx context.Context, redis *store.Store, keepState bool) error {
	if !keepState {
		return redis.Clear(ctx)
	}
	return errors.Join(redis.Delete(ctx, dialectBinding), redis.Delete(ctx, databaseBinding))
}
