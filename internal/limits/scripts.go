package limits

import (
	_ "embed"

	"github.com/otp/otp/internal/store"
)

var (
	//go:embed log.lua
	logSource string
	//go:embed known.lua
	knownSource string
	//go:embed spend.lua
	spendSource string
	//go:embed refund.lua
	refundSource string
	//go:embed remember.lua
	rememberSource string

	spendScript    = NewTrialScript("local trial")
	refundScript   = store.NewScript(logSource, refundSource)
	rememberScript = store.NewScript(knownSource, rememberSource)
)

// NewTrialScript makes the Script of a Trial from Lua that defines
//
//	local function trial(key, args) ... return spend, reply end
func NewTrialScript(pieces ...string) *store.Script {
	return store.NewScript(append(append([]string{logSource, knownSource}, pieces...), spendSource)...)
}

// Trial is a step that runs only if a request's windows admit it, in the same atomic script, and
// that says whether the request is to spend. That is how a guess is counted only when it is wrong,
// without parallel guesses getting past the count.
type Trial struct {
	Script  *store.Script
	Key     string // must have the owner's Tag
	Args    store.Args
	Durable bool

	// Reply is empty unless the trial ran.
	Reply      store.Reply
	Replicated bool

	spent bool
}
