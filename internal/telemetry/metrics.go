package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/otp/otp/internal/audit"
)

// Every label is bounded: by the policy, the keys or the list of countries, and never by a caller.
type metrics struct {
	decisions, messages, cost  *prometheus.CounterVec
	timeToVerify, providerTime *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	return &metrics{
		decisions: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "otp_decisions_total",
			Help: "Decisions, in the audit log's terms. It includes admitted limit checks, which the log leaves out.",
		}, []string{"app", "action", "outcome", "code", "stack", "rule"}),
		messages: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "otp_messages_total",
			Help: "Messages by what became of them: sent, failed, delivered, undelivered or approved.",
		}, []string{"provider", "country", "outcome"}),
		cost: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "otp_cost_total",
			Help: "What messages cost, by the policy's prices and in its currency.",
		}, []string{"provider", "country"}),
		timeToVerify: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "otp_time_to_verify_seconds",
			Help:    "The time from a code's first send to its approval.",
			Buckets: []float64{5, 10, 20, 30, 60, 120, 300, 600},
		}, []string{"provider", "country"}),
		providerTime: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "otp_provider_duration_seconds",
			Help: "How long providers take to answer.",
		}, []string{"provider"}),
	}
}

func (m *metrics) count(e *audit.Event) {
	m.decisions.WithLabelValues(e.App, string(e.Action), string(e.Outcome), e.Code, e.Stack, e.Rule).Inc()
	if e.Provider != "" && e.Outcome != audit.Rejected {
		m.messages.WithLabelValues(e.Provider, e.Country, string(e.Outcome)).Inc()
	}
	if e.Cost > 0 {
		m.cost.WithLabelValues(e.Provider, e.Country).Add(e.Cost.Float())
	}
}
