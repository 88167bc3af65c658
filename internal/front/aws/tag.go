package aws

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxTags           = 50
	maxTagKeyLength   = 128
	maxTagValueLength = 256
)

var tagPattern = regexp.MustCompile(`^[\pL\pN\pZ\t\n\r_.:/=+@-]*$`)

func isTagText(text string, limit int) bool {
	return utf8.RuneCountInString(text) <= limit && tagPattern.MatchString(text)
}

// AddTags checks more and adds it to the tags of a queue or topic.
func AddTags(tags, more map[string]string) error {
	const allowed = " letters, digits, spaces and _ . : / = + - @"
	for key, value := range more {
		switch {
		case key == "" || !isTagText(key, maxTagKeyLength):
			return BadValue("Tags", key, "A tag's key is 1 to 128"+allowed)
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return BadValue("Tags", key, "The prefix aws: is reserved.")
		case !isTagText(value, maxTagValueLength):
			return BadValue("Tags", value, "A tag's value is at most 256"+allowed)
		}
		tags[key] = value
	}
	if len(tags) > maxTags {
		return ErrTooManyTags
	}
	return nil
}

// ErrTooManyTags is a value of its own because SNS has a code for it.
var ErrTooManyTags = InvalidValue.With("Too many tags: the limit is %d.", maxTags)

// RemoveTags ignores keys that are not there.
func RemoveTags(tags map[string]string, keys []string) error {
	if len(keys) == 0 {
		return Missing("TagKeys")
	}
	for _, key := range keys {
		delete(tags, key)
	}
	return nil
}
