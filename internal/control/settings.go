package control

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"io"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/otp/otp/internal/policy"
)

// settings is the keys and the overrides. They are few, so any change replaces them all.
type settings struct {
	keys      []*Key // revoked ones included
	byHash    map[[sha256.Size]byte]*Key
	byID      map[string]*Key
	overrides []policy.Override
}

// savedSettings is the snapshot's form.
type savedSettings struct {
	Keys      []savedKey        `json:"keys"`
	Overrides []policy.Override `json:"overrides"`
}

type savedKey struct {
	Key  Key    `json:"key"`
	Hash []byte `json:"hash"`
}

func (s *Store) loadSettings(ctx context.Context, tx *sql.Tx, _ int64) error {
	var saved savedSettings
	var err error
	if saved.Keys, err = readKeys(ctx, tx); err != nil {
		return err
	}
	if saved.Overrides, err = readOverrides(ctx, tx); err != nil {
		return err
	}
	content, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	s.installSettings(saved.Keys, saved.Overrides)
	s.settingsFeed.snapshot.replace(content)
	return nil
}

func (s *Store) restoreSettings(r io.Reader) error {
	var saved savedSettings
	if err := json.UnmarshalRead(r, &saved); err != nil {
		return err
	}
	s.installSettings(saved.Keys, saved.Overrides)
	return nil
}

func (s *Store) installSettings(keys []savedKey, overrides []policy.Override) {
	next := &settings{keys: slices.Clone(s.static), byHash: map[[sha256.Size]byte]*Key{}, byID: map[string]*Key{}, overrides: overrides}
	for _, saved := range keys {
		copy(saved.Key.Hash[:], saved.Hash)
		next.keys = append(next.keys, &saved.Key)
	}
	for _, key := range next.keys {
		if key.Revoked.IsZero() {
			next.byHash[key.Hash], next.byID[key.ID] = key, key
		}
	}
	if old := s.settings.Swap(next); s.onChange != nil && !reflect.DeepEqual(old.overrides, overrides) {
		s.onChange(s.Overrides())
	}
}
