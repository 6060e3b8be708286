package server

import (
	"cmp"
	"context"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/api/operator"
	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/database"
	"github.com/otp/otp/internal/secret"
	"github.com/otp/otp/internal/store"
)

// admin returns what operators act through. It holds no state, so each user may have its own.
func (s *Server) admin() *admin.Service {
	return admin.New(admin.Options{
		Control: s.Control, Policy: s.Policy, Limiter: s.Limiter, Detector: s.Detector, Keys: s.Keys,
		Log: s.Audit, Reader: audit.NewReader(s.DB), Recorder: s.Recorder, Providers: s.Verify.Providers,
	})
}

func (s *Server) addAdmin() error {
	s.Router.Add(operator.Routes(s.admin(), s.Recorder.Fault)...)
	return nil
}

// CheckBinding says whether an instance with these settings could bind the Redis, and binds nothing.
// The database's identity is compared unless it is empty.
func CheckBinding(ctx context.Context, redis *store.Store, set *Settings, identity string) error {
	generated, _ := ReadSecret(set.DataDir, SecretFile) // without one, a new secret would match no binding
	dialect := database.Postgres
	if set.DatabaseURL == "" {
		dialect = database.SQLite
	}
	compare := func(key, value string, mismatch error) error {
		bound, err := redis.Get(ctx, key)
		if err == nil && bound != "" && value != "" && bound != value {
			return mismatch
		}
		return err
	}
	return cmp.Or(
		compare(secretBinding, secret.NewKeyring(cmp.Or(set.Secret, generated)).Name("binding"), errOtherSecret),
		compare(dialectBinding, string(dialect), errOtherDatabase),
		compare(databaseBinding, identity, errOtherDatabase))
}
