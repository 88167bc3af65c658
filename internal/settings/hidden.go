package settings

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Hidden is shown in place of a secret. A change that hands back what was shown
// leaves the secret as it is, so settings can be read, edited and written again.
const Hidden = "***"

// ShowSecret says only whether there is one.
func ShowSecret(secret string) string {
	if secret == "" {
		return ""
	}
	return Hidden
}

// ShowURL hides the user, the password and the query's values.
func ShowURL(text string) string {
	if !strings.ContainsAny(text, "@?") {
		return text
	}
	u, err := url.Parse(text)
	if err != nil {
		return Hidden
	}
	if u.RawQuery != "" {
		parts := strings.Split(u.RawQuery, "&")
		for i, part := range parts {
			parts[i] = part[:strings.Index(part, "=")+1] + Hidden
		}
		u.RawQuery = strings.Join(parts, "&")
	}
	if u.User == nil {
		return u.String()
	}
	u.User = nil // String would escape the stars
	return strings.Replace(u.String(), "//", "//"+Hidden+"@", 1)
}

func holdsHidden(u *url.URL) bool {
	for part := range strings.SplitSeq(u.RawQuery, "&") {
		if part[strings.Index(part, "=")+1:] == Hidden {
			return true
		}
	}
	password, _ := u.User.Password()
	return u.User.Username() == Hidden || password == Hidden
}

func showHeaders(headers map[string]string) map[string]string {
	shown := make(map[string]string, len(headers))
	for name := range headers {
		shown[name] = Hidden
	}
	return shown
}

// Unhide returns old if given is what show makes of it, and otherwise given.
func Unhide(given, old string, show func(string) string) string {
	if given == show(old) {
		return old
	}
	return given
}

func assignHidden(altered *[]string, name string, to, from *string, show func(string) string) {
	if from != nil {
		assign(altered, name, to, new(Unhide(*from, *to, show)))
	}
}

// mergeHeaders is merge for names whose letter case makes no difference, and
// whose values are hidden.
func mergeHeaders(altered *[]string, setting string, to *map[string]string, changes map[string]*string) {
	if len(changes) > 2*maxHeaders { // too many to compare in pairs; Check refuses what would stay
		merge(altered, setting, to, changes)
		return
	}
	plain := maps.Clone(changes)
	for name, value := range changes {
		for old, oldValue := range *to {
			if !strings.EqualFold(name, old) {
				continue
			}
			if value != nil && *value == Hidden {
				plain[name] = &oldValue
			}
			if _, named := changes[old]; !named {
				plain[old] = nil
			}
		}
	}
	merge(altered, setting, to, plain)
}

// HeadersTakenAlong names the headers of v whose hidden values the change would
// have sent to another origin: those that it neither gives again nor removes.
// Nothing records where they went before a URL was cleared, so any URL is then another.
func (c *Change) HeadersTakenAlong(v *Values) (names []string) {
	if c.PushURL == nil || *c.PushURL == "" || CheckURL(*c.PushURL) != nil || originOf(*c.PushURL) == originOf(v.PushURL) {
		return nil // a URL with hidden parts is either the one that v has, or refused
	}
	after := v.PushHeaders
	mergeHeaders(new([]string), "", &after, c.PushHeaders)
	for name := range after {
		if given := c.PushHeaders[name]; given == nil || *given == Hidden {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// originOf leaves the host's letter case alone: beyond ASCII, another case can be another host.
func originOf(text string) (origin [3]string) {
	if u, err := url.Parse(text); err == nil {
		origin = [3]string{u.Scheme, u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
	}
	return origin
}
