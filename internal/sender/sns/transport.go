package sns

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/otp/otp/internal/sender/outbound"
)

// exchange is what happened on the wire, which the SDK's errors do not tell.
type exchange struct {
	answer outbound.Response
	err    error
}

type exchangeKey struct{}

// transport carries the SDK's signed requests over an outbound.Client.
type transport struct {
	once   sync.Once // The SDK works out the endpoint, and it does not change.
	client *outbound.Client
	err    error
}

func (t *transport) Do(req *http.Request) (*http.Response, error) {
	t.once.Do(func() { t.client, t.err = outbound.New(req.URL.String()) })
	if t.err != nil {
		return nil, t.err
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	request := outbound.Request{Method: req.Method, Target: req.URL.RequestURI(), Body: body}
	for name := range req.Header {
		request.Headers = append(request.Headers, outbound.Header{Name: name, Value: req.Header.Get(name)})
	}
	seen := req.Context().Value(exchangeKey{}).(*exchange)
	if seen.answer, seen.err = t.client.Do(req.Context(), request); seen.err != nil {
		return nil, seen.err
	}
	return &http.Response{
		StatusCode: seen.answer.Status, Header: http.Header{}, Request: req,
		Body: io.NopCloser(bytes.NewReader(seen.answer.Body)), ContentLength: int64(len(seen.answer.Body)),
	}, nil
}
