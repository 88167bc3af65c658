package settings

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// An Error is the refusal of one setting's value.
type Error struct {
	Setting string // its name
	text    string
}

func (e *Error) Error() string { return e.text }

func (s *Setting) errorf(format string, args ...any) error {
	return &Error{s.Name, fmt.Sprintf(format, args...)}
}

func (s *Setting) lowerLabel() string { return strings.ToLower(s.Label) }

func named(name string) *Setting {
	for i := range All {
		if All[i].Name == name {
			return &All[i]
		}
	}
	return nil
}

// Check refuses, with an [*Error], values that a new queue or topic cannot have.
func (v *Values) Check(kind Scope) error { return v.check(kind, &Values{}) }

// CheckChange is Check for values that are to replace before.
func (v *Values) CheckChange(kind Scope, before *Values) error {
	for i := range All {
		if s := &All[i]; s.Fixed && v.get(s.Name) != before.get(s.Name) {
			return s.errorf("%s is fixed at creation", s.Name)
		}
	}
	return v.check(kind, before)
}

func (v *Values) check(kind Scope, before *Values) error {
	for i := range All {
		s := &All[i]
		if err := s.checkRange(v.get(s.Name)); err != nil {
			return &Error{s.Name, err.Error()}
		}
		if !v.has(s.Name) {
			continue
		}
		// A misplaced setting that is stored already must not block other changes.
		if !s.For.Has(kind) && !s.IgnoredElsewhere && !before.has(s.Name) {
			return s.errorf("%s is a setting of %s", s.Name, s.For)
		}
		if s.Needs != "" && !v.has(s.Needs) {
			return s.errorf("%s needs a %s", s.lowerLabel(), named(s.Needs).lowerLabel())
		}
		if other := s.NotShorterThan; other != "" {
			if own, least := v.get(s.Name).(time.Duration), v.get(other).(time.Duration); own < least {
				return s.errorf("%s %s is shorter than %s %s", s.lowerLabel(), own, named(other).lowerLabel(), least)
			}
		}
	}
	return nil
}

// NewerThan returns a setting that v uses and that data in the given format
// cannot hold, or nil.
func (v *Values) NewerThan(format int) *Setting {
	for i := range All {
		if s := &All[i]; s.Format > format && v.has(s.Name) {
			return s
		}
	}
	return nil
}

func (s *Setting) checkRange(value any) error {
	switch value := value.(type) {
	case time.Duration:
		return CheckPeriod(s.lowerLabel(), value, time.Duration(s.Max))
	case float64:
		return CheckRate(s.lowerLabel(), value)
	case int:
		return s.checkNumber(int64(value))
	case int64:
		return s.checkNumber(value)
	case string:
		return s.checkText(value)
	case map[string]string:
		if s.Type == Headers {
			return checkHeaders(value)
		}
		return CheckPairs(s.lowerLabel(), value)
	}
	return nil
}

func (s *Setting) checkText(text string) (err error) {
	switch s.Type {
	case URL:
		err = CheckURL(text)
	case Secret:
		_, err = SigningKeys(text)
	default:
	}
	return err
}

func (s *Setting) checkNumber(n int64) error {
	switch {
	case s.Max == 0 && n < 0:
		return fmt.Errorf("%s cannot be negative", s.lowerLabel())
	case s.Max == 0 || s.Min <= n && n <= s.Max:
		return nil
	case s.Type == Size:
		return fmt.Errorf("%s is %d to %d bytes, not %d", s.lowerLabel(), s.Min, s.Max, n)
	}
	return fmt.Errorf("%s is %d to %d, not %d", s.lowerLabel(), s.Min, s.Max, n)
}

// CheckPeriod refuses a duration that is negative or above limit.
func CheckPeriod(what string, d, limit time.Duration) error {
	if d < 0 || d > limit {
		return fmt.Errorf("%s is 0s to %s, not %s", what, limit, d)
	}
	return nil
}

// CheckRate accepts zero, which is no limit, and MinRate to MaxRate.
func CheckRate(what string, rate float64) error {
	if rate == 0 || rate >= MinRate && rate <= MaxRate {
		return nil
	}
	return fmt.Errorf("%s is 0 (no limit) or %v to %d a second, not %v", what, MinRate, MaxRate, rate)
}

// CheckPairs refuses text that JSON would alter on the way to the disk.
func CheckPairs(what string, pairs map[string]string) error {
	for name, value := range pairs {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return fmt.Errorf("%s %q is not valid UTF-8", what, name)
		}
	}
	return nil
}
