package routing

import (
	"cmp"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/phone"
)

// Provider is one entry under `providers`. A field's `for` tag lists the types that it belongs to,
// with a ! where it is required; a field without one belongs to all.
type Provider struct {
	Name    string                 `yaml:"name"`
	Type    string                 `yaml:"type"`
	Timeout field.Duration         `yaml:"timeout,omitempty"`
	Price   *field.Money           `yaml:"price,omitempty"`  // of one message
	Prices  map[string]field.Money `yaml:"prices,omitempty"` // by country, where it is not Price
	Rate    *Rate                  `yaml:"rate,omitempty"`

	URL    string `yaml:"url,omitempty" for:"webhook! http! twilio vonage sns aliyun tencent"`
	Secret string `yaml:"secret,omitempty" for:"webhook!" secret:"true"`
}

// Rate is the pace that a provider allows the account, kept across instances.
type Rate struct {
	Limit   int64           `yaml:"limit"`
	Per     field.Duration  `yaml:"per,omitempty"`
	MaxWait *field.Duration `yaml:"max_wait,omitempty"` // for a slot, before the next provider is tried
}

var providerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func (p Provider) reallySends() bool { return p.Type != typeConsole && p.Type != typeDiscard }

func (p *Provider) validate(publicURL string) error {
	p.Type = strings.ToLower(strings.TrimSpace(p.Type))
	if builders[p.Type] == nil {
		return field.Errorf("type", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(builders)), ", "))
	}
	p.Name = cmp.Or(strings.TrimSpace(p.Name), p.Type)
	if !providerName.MatchString(p.Name) {
		return field.Errorf("name", "must be up to 64 letters, digits, dots, hyphens and underscores")
	}
	if err := cmp.Or(p.validateFields(), p.validatePrices(), field.Within("rate", p.Rate.validate())); err != nil {
		return err
	}
	_, err := p.build(publicURL, io.Discard)
	return err
}

func (p *Provider) validateFields() error {
	for spec, value := range reflect.ValueOf(p).Elem().Fields() {
		types := strings.Fields(spec.Tag.Get("for"))
		if len(types) == 0 {
			continue
		}
		// A credential read from a file often ends in a newline.
		if value.Kind() == reflect.String {
			value.SetString(strings.TrimSpace(value.String()))
		}
		name, _, _ := strings.Cut(spec.Tag.Get("yaml"), ",")
		required := slices.Contains(types, p.Type+"!")
		switch {
		case required && value.IsZero():
			return field.Errorf(name, "is required for a provider of type %s", p.Type)
		case !required && !value.IsZero() && !slices.Contains(types, p.Type):
			return field.Errorf(name, "does not belong to a provider of type %s, only to %s", p.Type, strings.ReplaceAll(strings.Join(types, ", "), "!", ""))
		}
	}
	return nil
}

func (p *Provider) validatePrices() error {
	if len(p.Prices) == 0 {
		return nil
	}
	prices := make(map[string]field.Money, len(p.Prices))
	for _, text := range slices.Sorted(maps.Keys(p.Prices)) {
		country, err := phone.ParseCountry(text)
		if err != nil {
			return field.Within("prices."+text, err)
		}
		if _, repeated := prices[country]; repeated {
			return field.Errorf("prices."+text, "repeats %s", country)
		}
		prices[country] = p.Prices[text]
	}
	p.Prices = prices
	return nil
}

func (r *Rate) validate() error {
	if r == nil {
		return nil
	}
	if r.Limit < 1 {
		return field.Errorf("limit", "must be at least 1")
	}
	r.Per = cmp.Or(r.Per, field.Duration(time.Second))
	r.MaxWait = cmp.Or(r.MaxWait, new(field.Duration(time.Second)))
	return nil
}

func (p *Provider) price(country string) field.Money {
	if price, ok := p.Prices[country]; ok || p.Price == nil {
		return price
	}
	return *p.Price
}

// connection returns only the settings that say whom to call and how.
func (p Provider) connection() Provider {
	p.Price, p.Prices, p.Rate, p.Timeout = nil, nil, nil, 0
	return p
}

// secrets returns every value that is tagged as one.
func (p Provider) secrets() []string {
	var secrets []string
	for spec, value := range reflect.ValueOf(p).Fields() {
		if spec.Tag.Get("secret") == "" {
			continue
		}
		switch held := value.Interface().(type) {
		case string:
			secrets = append(secrets, held)
		case map[string]string:
			secrets = slices.AppendSeq(secrets, maps.Values(held))
		}
	}
	return secrets
}
