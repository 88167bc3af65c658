package console_test

import (
	"path"
	"testing"
)

const secret = "a-secret-of-some-length"

func (p *tab) signIn(key string) {
	p.t.Helper()
	p.fill("key", key)
	p.press("button", "Sign in")
}

func TestAKeyIsAskedForAndKeptForTheTab(t *testing.T) {
	b := start(t, "admin:"+secret)
	b.create("payroll", object{})
	p := open(t, b.URL, "#/queues/payroll")
	p.signIn("admin:wrong-€")
	p.see(".refusal", "unknown or its secret is wrong")
	p.signIn("admin:" + secret)
	p.see(".figures", "Empty")
	p.see("header", "Signed in as admin")
	p.await(`localStorage.length === 0 && document.cookie === "" && !location.href.includes("secret")`)

	open(t, b.URL, "").see("h1", "needs an access key")
	p.press("button", "Sign out")
	p.see("h1", "needs an access key")
	p.await(`Object.values(sessionStorage).join("") === ""`)
}

func TestAKeyIsOfferedOnlyWhatItMayDo(t *testing.T) {
	b := start(t, "admin:"+secret, configured(t, `
[keys.viewer]
secret = "`+secret+`"
see = ["*"]
receive = ["mail*"]
send = ["bill?"]
`)...)
	b.create("mail-dead", object{})
	b.create("mail", object{"dead_letter": "mail-dead"})
	b.reject("mail", "order 1", "no mailbox")
	b.send("queues/mail", object{"body": "order 2", "group": "acme"})
	b.create("bills", object{"paused": true}, "private")
	p := open(t, b.URL, "")
	p.signIn("viewer:" + secret)
	p.see("header", "Signed in as viewer")
	for _, c := range []struct{ view, shows, buttons string }{
		{"queues", "Holds dead letters", ""},
		{"queues/mail", "order 2", "Search Refresh"},
		{"queues/mail?tab=groups", "acme", "Search Look up"},
		{"queues/bills", "may not read the messages", "Send…"},
		{"schedules", "It takes the admin right", ""},
		{"queues/mail?tab=dead", "order 1", "Search Refresh"},
	} {
		p.visit("#/" + c.view)
		p.see("main", c.shows)
		const buttons = `[...document.querySelectorAll("main button:not(.summary, th *)")].map((b) => b.textContent).join(" ")`
		if got := evaluate[string](p, buttons); got != c.buttons {
			t.Errorf("%s offers %q, want %q", c.view, got, c.buttons)
		}
	}
	p.press(".summary", "order 1")
	p.see(".whole", "no mailbox")
	p.seeNo(".whole button", "")

	for _, pattern := range []string{"*", "a*c", "a?c", "a.c", "[a-c]*", "[^a]*", `a\*c`, "[c-a]bc", `[a\-]*`, "a+", "(abc)", "a#?"} {
		for _, name := range []string{"abc", "a.c", "ac", "b", "-x", "a#1", "aa"} {
			want, _ := path.Match(pattern, name) // each is well formed
			if evaluate[bool](p, script(`import("./core/rights.js").then(({ matches }) => matches(%v, %v))`, pattern, name)) != want {
				t.Errorf("the broker says %t of %q and %q, and the console does not", want, pattern, name)
			}
		}
	}
}
