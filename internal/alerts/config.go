// Package alerts tells people when an incident begins and when it ends, once for all instances.
// Package signs says what counts as one.
package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otp/otp/internal/field"
)

// Kind is a sort of incident.
type Kind string

// The kinds.
const (
	RejectionSpike    Kind = "rejection_spike"
	Pumping           Kind = "pumping"
	Budget            Kind = "budget"
	ProviderDown      Kind = "provider_down"
	FallingConversion Kind = "falling_conversion"
	AuditBacklog      Kind = "audit_backlog"
)

var kinds = []Kind{RejectionSpike, Pumping, Budget, ProviderDown, FallingConversion, AuditBacklog}

const maxTargets = 20

// Config is the alerts section of a policy.
type Config struct {
	Targets    []Target       `yaml:"targets"`
	Mute       []Kind         `yaml:"mute"`
	CheckEvery field.Duration `yaml:"check_every"`
	EndsAfter  field.Duration `yaml:"ends_after"` // so long without a sign of an incident
	Thresholds Thresholds     `yaml:"thresholds"`
}

// Thresholds say when an incident begins.
type Thresholds struct {
	Rejections      int64          `yaml:"rejections"`       // the fewest in five minutes that make a spike
	RejectionFactor float64        `yaml:"rejection_factor"` // times the usual number
	Budget          float64        `yaml:"budget"`           // the share used
	Conversion      float64        `yaml:"conversion"`       // a share of the usual conversion
	ConversionSends int64          `yaml:"conversion_sends"` // the fewest in half an hour to judge by
	AuditLag        field.Duration `yaml:"audit_lag"`
}

// DefaultConfig returns the settings that apply where a policy names none.
func DefaultConfig() Config {
	return Config{
		CheckEvery: field.Duration(15 * time.Second), EndsAfter: field.Duration(5 * time.Minute),
		Thresholds: Thresholds{
			Rejections: 100, RejectionFactor: 5, Budget: 0.8,
			Conversion: 0.5, ConversionSends: 50, AuditLag: field.Duration(2 * time.Minute),
		},
	}
}

// Validate gives names one spelling, and returns a *field.Error for the first setting that is wrong.
// What a target needs to be reached is left to Target.Open.
func (c *Config) Validate() error {
	switch every := time.Duration(c.CheckEvery); {
	case every < 100*time.Millisecond || every > 10*time.Minute:
		return field.Errorf("check_every", "must be from 100ms to 10m")
	case c.EndsAfter < 4*c.CheckEvery || time.Duration(c.EndsAfter) > 12*time.Hour:
		return field.Errorf("ends_after", "must be at most 12h, and at least 4 times check_every so that every instance has its say")
	case len(c.Targets) > maxTargets:
		return field.Errorf("targets", "may be at most %d", maxTargets)
	}
	for i, kind := range c.Mute {
		if c.Mute[i] = Kind(strings.ToLower(strings.TrimSpace(string(kind)))); !slices.Contains(kinds, c.Mute[i]) {
			return field.Errorf(fmt.Sprintf("mute[%d]", i), "must be one of %v", kinds)
		}
	}
	for i := range c.Targets {
		t := &c.Targets[i]
		t.Type = strings.ToLower(strings.TrimSpace(t.Type))
		t.Name = cmp.Or(strings.TrimSpace(t.Name), t.Type)
		if slices.ContainsFunc(c.Targets[:i], func(earlier Target) bool { return earlier.Name == t.Name }) {
			return field.Errorf(fmt.Sprintf("targets[%d].name", i), "another target is named %q: give each its own name", t.Name)
		}
	}
	return field.Within("thresholds", c.Thresholds.validate())
}

func (t *Thresholds) validate() error {
	switch {
	case t.Rejections < 1:
		return field.Errorf("rejections", "must be at least 1")
	case t.RejectionFactor < 1:
		return field.Errorf("rejection_factor", "must be at least 1")
	case t.Budget <= 0 || t.Budget > 1:
		return field.Errorf("budget", "must be a share above 0 and at most 1, such as 0.8")
	case t.Conversion <= 0 || t.Conversion >= 1:
		return field.Errorf("conversion", "must be a share between 0 and 1, such as 0.5")
	case t.ConversionSends < 1:
		return field.Errorf("conversion_sends", "must be at least 1")
	case time.Duration(t.AuditLag) < time.Second:
		return field.Errorf("audit_lag", "must be at least 1s")
	}
	return nil
}
