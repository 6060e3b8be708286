package twilio

import (
	"net/url"
	"testing"

	"github.com/twilio/twilio-go/client"
)

func TestSignatureCheckAgreesWithTwiliosValidator(t *testing.T) {
	// Twilio's own example, signed for https://mycompany.com/myapp.php?foo=1&bar=2.
	const signature = "vOEb5UThFn24KEfnOFLQY2AE5FY="
	form := url.Values{
		"Digits": {"1234"}, "CallSid": {"CA1234567890ABCDE"}, "To": {"+18005551212"}, "Caller": {"+14158675309"},
		"From": {"+14158675309"}, "ReasonConferenceEnded": {"test"}, "Reason": {"Participant"},
	}
	validator := client.NewRequestValidator("12345")
	for address, want := range map[string]bool{
		"https://mycompany.com/myapp.php?foo=1&bar=2":      true,
		"https://mycompany.com:443/myapp.php?foo=1&bar=2":  true,
		"https://mycompany.com:8443/myapp.php?foo=1&bar=2": true,
		"http://mycompany.com/myapp.php?foo=1&bar=2":       false,
		"https://mycompany.com/myapp.php?foo=1&bar=3":      false,
	} {
		ours, theirs := signed("12345", address, form, signature), validator.ValidateBody(address, []byte(form.Encode()), signature)
		if ours != want || theirs != want {
			t.Errorf("%s: we say %t and Twilio's validator %t, want %t", address, ours, theirs, want)
		}
	}
}
