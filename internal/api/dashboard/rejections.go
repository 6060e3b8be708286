package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/audit"
)

const pageLength = 50

// formFilters have a field on the page. The audit log's others work too, and show as tags.
var formFilters = []string{"outcome", "rule", "country", "phone", "ip", "account", "cursor"}

type rejectionsPage struct {
	frame
	Policy   admin.Policy
	Query    url.Values
	Outcome  audit.Outcome
	Outcomes []audit.Outcome
	Tags     []filterTag
	Filtered bool
	Failed   bool
	Rows     []row
	// Older and Newest lead to other pages of the list, if there are any.
	Older, Newest string
}

type filterTag struct{ Name, Value, Without string }

func showRejections(v *visit) (err error) {
	p := rejectionsPage{frame: v.page("Rejections"), Query: v.form}
	if p.Policy, err = v.policy(&p.frame); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(v.form)) {
		given := v.value(name) != ""
		if p.Filtered = p.Filtered || given && name != "cursor"; given && !slices.Contains(formFilters, name) {
			p.Tags = append(p.Tags, filterTag{name, v.value(name), v.with(name, "")})
		}
	}

	var page audit.Page
	filter, err := audit.ParseFilter(v.form, v.Admin.Phones())
	filter.Outcome, filter.Limit = cmp.Or(filter.Outcome, audit.Rejected), cmp.Or(filter.Limit, pageLength)
	if err == nil {
		err = v.gather(into(&page, v.Admin.Events, v.key, filter))[0]
	}
	p.Failed, p.Rows = v.failed(&p.frame, databaseAway, err), v.rows(page.Events, &p.Policy)
	p.Outcome, p.Outcomes = filter.Outcome, []audit.Outcome{audit.Rejected, audit.Shadow, audit.Failed, audit.Undelivered}
	if !slices.Contains(p.Outcomes, p.Outcome) {
		p.Outcomes = append(p.Outcomes, p.Outcome)
	}
	if p.Older, p.Newest = v.pageLinks(page.NextCursor); p.Newest == "" {
		p.Refresh = 2 * time.Second
	}
	return v.render(v.Call, "rejections", &p)
}

// with returns the first page at this address, with one parameter changed or, if empty, left out.
func (v *visit) with(name, value string) string {
	query := maps.Clone(v.form)
	query.Del("cursor")
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return address(v.Path(), query)
}

// pageLinks returns the addresses of a list's next page and of its first, or "" where this is that end.
func (v *visit) pageLinks(nextCursor string) (older, newest string) {
	if nextCursor != "" {
		older = v.with("cursor", nextCursor)
	}
	if v.value("cursor") != "" {
		newest = v.with("cursor", "")
	}
	return older, newest
}
