package sqs

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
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
	maxMessageAttributes   = 10
	maxAttributeNameLength = 256 // also of its type
	maxNumberDigits        = 38
)

// The data types. Each may be followed by a dot and a label.
const (
	stringType = "String"
	numberType = "Number"
	binaryType = "Binary"
)

type attributeValue struct {
	StringValue      *string  `json:",omitempty"`
	BinaryValue      []byte   `json:",omitempty"`
	StringListValues []string `json:",omitempty" query:"StringListValue"`
	BinaryListValues [][]byte `json:",omitempty" query:"BinaryListValue"`
	DataType         string
}

type attributeMap map[string]attributeValue

func baseType(dataType string) string {
	base, _, _ := strings.Cut(dataType, ".")
	return base
}

func (v attributeValue) bytes() []byte {
	if baseType(v.DataType) == binaryType {
		return v.BinaryValue
	}
	return []byte(valueOr(v.StringValue, ""))
}

// size is what the attributes count against a limit on a message's size.
func (m attributeMap) size() (size int) {
	for name, v := range m {
		size += len(name) + len(v.DataType) + len(valueOr(v.StringValue, "")) + len(v.BinaryValue)
	}
	return size
}

// checked returns the attributes as the core keeps them, in the order of their names.
func (m attributeMap) checked() ([]queue.Attribute, error) {
	if len(m) == 0 {
		return nil, nil
	}
	list := make([]queue.Attribute, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		v := m[name]
		if err := cmp.Or(checkAttributeName(name), v.check(name)); err != nil {
			return nil, err
		}
		list = append(list, queue.Attribute{Name: name, Type: v.DataType, Value: v.bytes()})
	}
	return list, nil
}

func checkAttributeName(name string) error {
	lower := strings.ToLower(name)
	switch {
	case name == "" || utf8.RuneCountInString(name) > maxAttributeNameLength:
		return invalidValue.with("Message (user) attribute names must be 1 to %d characters long.", maxAttributeNameLength)
	case strings.HasPrefix(lower, "aws.") || strings.HasPrefix(lower, "amazon."):
		return invalidValue.with("Message (user) attribute name '%s' starts with a prefix that is reserved for internal use.", name)
	case strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".") || strings.Contains(name, ".."):
		return invalidValue.with("Message (user) attribute name '%s' has a leading, trailing or doubled dot.", name)
	case strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	}):
		return invalidValue.with("Message (user) attribute name '%s' can only contain letters, digits, hyphens, underscores and dots.", name)
	}
	return nil
}

func (v attributeValue) check(name string) error {
	base, text := baseType(v.DataType), valueOr(v.StringValue, "")
	switch {
	case len(v.StringListValues)+len(v.BinaryListValues) > 0:
		return unsupported.with("Message attribute list values are not supported.")
	case v.DataType == "":
		return invalidValue.with("Message (user) attribute '%.256s' must contain a non-empty attribute type.", name)
	case base != stringType && base != numberType && base != binaryType,
		utf8.RuneCountInString(v.DataType) > maxAttributeNameLength, !isText(v.DataType):
		return invalidValue.with("The type of message (user) attribute '%.256s' is invalid. "+
			"You must use only the following supported type prefixes: Binary, Number, String.", name)
	case text != "" && len(v.BinaryValue) > 0:
		return invalidValue.with("Message (user) attribute '%.256s' has multiple values.", name)
	case base == binaryType && len(v.BinaryValue) == 0, base != binaryType && text == "":
		return invalidValue.with("Message (user) attribute '%.256s' must contain a non-empty value of type '%s'.", name, base)
	case !isText(text):
		return invalidValue.with("Message (user) attribute '%.256s' contains an invalid character. %s", name, allowedCharacters)
	case base == numberType && !isNumber(text):
		return invalidValue.with("Can't cast the value of message (user) attribute '%.256s' to a number.", name)
	}
	return nil
}

var numberPattern = regexp.MustCompile(`^[+-]?([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,9}))?$`)

// isNumber takes up to 38 significant digits, and zero or a magnitude of 10^-128 to 10^126.
func isNumber(text string) bool {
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

func digest(content []byte) string {
	sum := md5.Sum(content)
	return hex.EncodeToString(sum[:])
}

// digest is empty for no attributes: the digest of nothing breaks some SDKs.
func (m attributeMap) digest() string {
	if len(m) == 0 {
		return ""
	}
	var encoded []byte
	add := func(part []byte) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(part))), part...)
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		v, transport := m[name], byte(1)
		if baseType(v.DataType) == binaryType {
			transport = 2
		}
		add([]byte(name))
		add([]byte(v.DataType))
		encoded = append(encoded, transport)
		add(v.bytes())
	}
	return digest(encoded)
}

// showAttribute shows a value from any front. One that SQS could not carry
// under its own type comes as Binary, with that type for a label.
func showAttribute(a queue.Attribute) attributeValue {
	dataType := asText(cmp.Or(a.Type, stringType))
	switch base, text := baseType(dataType), string(a.Value); {
	case (base == stringType || base == numberType) && isText(text), len(a.Value) == 0:
		if base != stringType && base != numberType {
			dataType = stringType + "." + dataType // clients cannot tell empty bytes from none
		}
		return attributeValue{DataType: dataType, StringValue: &text}
	case base != binaryType:
		dataType = binaryType + "." + dataType
	}
	return attributeValue{DataType: dataType, BinaryValue: a.Value}
}

// wantsAttribute reads a receive's MessageAttributeNames.
func wantsAttribute(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, ".*")
		return pattern == name || pattern == "All" || pattern == "*" || open && strings.HasPrefix(name, prefix)
	})
}
