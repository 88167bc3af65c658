package aws

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/queue"
)

const (
	maxAttributeNameLength = 256 // also of its type
	maxNumberDigits        = 38
)

// The data types. Each may be followed by a dot and a label.
const (
	StringType = "String"
	NumberType = "Number"
	BinaryType = "Binary"
)

// An AttributeValue is a message attribute as both APIs spell it.
type AttributeValue struct {
	StringValue      *string  `json:",omitempty"`
	BinaryValue      []byte   `json:",omitempty"`
	StringListValues []string `json:",omitempty" query:"StringListValue"`
	BinaryListValues [][]byte `json:",omitempty" query:"BinaryListValue"`
	DataType         string
}

// An AttributeMap is a message's attributes, by name.
type AttributeMap map[string]AttributeValue

// BaseType returns a data type without its label.
func BaseType(dataType string) string {
	base, _, _ := strings.Cut(dataType, ".")
	return base
}

// Bytes returns the value from the field that its type uses.
func (v AttributeValue) Bytes() []byte {
	if BaseType(v.DataType) == BinaryType {
		return v.BinaryValue
	}
	return []byte(ValueOr(v.StringValue, ""))
}

// Size is what the attributes count against a limit on a message's size.
func (m AttributeMap) Size() (size int) {
	for name, v := range m {
		size += len(name) + len(v.DataType) + len(ValueOr(v.StringValue, "")) + len(v.BinaryValue)
	}
	return size
}

// Checked validates the attributes and returns them as the broker stores them,
// sorted by name.
func (m AttributeMap) Checked() ([]queue.Attribute, error) {
	if len(m) == 0 {
		return nil, nil
	}
	list := make([]queue.Attribute, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		v := m[name]
		if err := cmp.Or(checkAttributeName(name), v.check(name)); err != nil {
			return nil, err
		}
		list = append(list, queue.Attribute{Name: name, Type: v.DataType, Value: v.Bytes()})
	}
	return list, nil
}

func checkAttributeName(name string) error {
	lower := strings.ToLower(name)
	switch {
	case name == "" || utf8.RuneCountInString(name) > maxAttributeNameLength:
		return InvalidValue.With("Message (user) attribute names must be 1 to %d characters long.", maxAttributeNameLength)
	case strings.HasPrefix(lower, "aws.") || strings.HasPrefix(lower, "amazon."):
		return InvalidValue.With("Message (user) attribute name '%s' starts with a prefix that is reserved for internal use.", name)
	case strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".") || strings.Contains(name, ".."):
		return InvalidValue.With("Message (user) attribute name '%s' has a leading, trailing or doubled dot.", name)
	case strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	}):
		return InvalidValue.With("Message (user) attribute name '%s' can only contain letters, digits, hyphens, underscores and dots.", name)
	}
	return nil
}

func (v AttributeValue) check(name string) error {
	base, text := BaseType(v.DataType), ValueOr(v.StringValue, "")
	switch {
	case len(v.StringListValues)+len(v.BinaryListValues) > 0:
		return unsupported.With("Message attribute list values are not supported.")
	case v.DataType == "":
		return InvalidValue.With("Message (user) attribute '%.256s' must contain a non-empty attribute type.", name)
	case base != StringType && base != NumberType && base != BinaryType,
		utf8.RuneCountInString(v.DataType) > maxAttributeNameLength, !IsText(v.DataType):
		return InvalidValue.With("The type of message (user) attribute '%.256s' is invalid. "+
			"You must use only the following supported type prefixes: Binary, Number, String.", name)
	case text != "" && len(v.BinaryValue) > 0:
		return InvalidValue.With("Message (user) attribute '%.256s' has multiple values.", name)
	case base == BinaryType && len(v.BinaryValue) == 0, base != BinaryType && text == "":
		return InvalidValue.With("Message (user) attribute '%.256s' must contain a non-empty value of type '%s'.", name, base)
	case !IsText(text):
		return InvalidValue.With("Message (user) attribute '%.256s' contains an invalid character. %s", name, AllowedCharacters)
	case base == NumberType && !IsNumber(text):
		return InvalidValue.With("Can't cast the value of message (user) attribute '%.256s' to a number.", name)
	}
	return nil
}

var numberPattern = regexp.MustCompile(`^[+-]?([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,9}))?$`)

// IsNumber takes up to 38 significant digits, and zero or a magnitude of 10^-128 to 10^126.
func IsNumber(text string) bool {
	parts := numberPattern.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2] == "" {
		return false
	}
	digits := strings.TrimLeft(parts[1]+parts[2], "0")
	exponent, _ := strconv.Atoi(parts[3]) // zero if there is none
	magnitude := len(digits) - len(parts[2]) - 1 + exponent
	digits = strings.TrimRight(digits, "0")
	return digits == "" || len(digits) <= maxNumberDigits && magnitude >= -128 && (magnitude < 126 || magnitude == 126 && digits == "1")
}
