package sns

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// SNS's rules for message attributes are close to those of SQS, but not the same,
// and it words every refusal in its own way.

const maxAttributeNameLength = 256 // also of its type

var (
	typePattern     = regexp.MustCompile(`(?s)^(String|Number|Binary)(\..+)?$`)
	reservedPattern = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	// A publish to a topic may carry the attributes that SNS defines for phones.
	mobilePattern = regexp.MustCompile(`^AWS\.(SNS|MM)\.`)
)

func checkAttributes(given aws.AttributeMap) error {
	if len(given) > queue.MaxAttributes {
		return invalidAttributeValue.With("A message has at most %d attributes.", queue.MaxAttributes)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := cmp.Or(checkAttributeName(name), checkAttributeValue(name, given[name])); err != nil {
			return err
		}
	}
	return nil
}

// storedAttributes returns attributes as the broker keeps them, sorted by name.
func storedAttributes(given aws.AttributeMap) (list []queue.Attribute) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		list = append(list, queue.Attribute{Name: name, Type: given[name].DataType, Value: given[name].Bytes()})
	}
	return list
}

func checkAttributeName(name string) error {
	refuse := invalidAttributeValue.With
	switch {
	case name == "":
		return refuse("The message attribute name must not be empty.")
	case utf8.RuneCountInString(name) > maxAttributeNameLength:
		return refuse("Length of message attribute name must be less than %d bytes.", maxAttributeNameLength)
	case strings.HasPrefix(name, "."):
		return refuse("Invalid message attribute name starting with character '.' was found.")
	case strings.HasSuffix(name, "."):
		return refuse("Invalid message attribute name ending with character '.' was found.")
	case strings.Contains(name, ".."):
		return refuse("Message attribute name can not have successive '.' character.")
	case reservedPattern.MatchString(name) && !mobilePattern.MatchString(name):
		return refuse("Message attribute names starting with 'AWS.' or 'Amazon.' are reserved for use by Amazon.")
	}
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r) {
			return refuse("Invalid non-alphanumeric character '#x%X' was found in the message attribute name. "+
				"Can only include alphanumeric characters, hyphens, underscores, or dots.", r)
		}
	}
	return nil
}

func checkAttributeValue(name string, v aws.AttributeValue) error {
	refuse := func(what string) error {
		return invalidAttributeValue.With("The message attribute '%.256s' %s.", name, what)
	}
	base, text := aws.BaseType(v.DataType), aws.ValueOr(v.StringValue, "")
	switch {
	case v.DataType == "":
		return validationError.With("1 validation error detected: Value null at 'messageAttributes.%.256s.member.dataType' "+
			"failed to satisfy constraint: Member must not be null", name)
	case !typePattern.MatchString(v.DataType), utf8.RuneCountInString(v.DataType) > maxAttributeNameLength, !aws.IsText(v.DataType):
		return refuse("has an invalid message attribute type, the set of supported type prefixes is Binary, Number, and String")
	case base == aws.BinaryType && text != "":
		return refuse("with type 'Binary' must use field 'Binary'")
	case base != aws.BinaryType && len(v.BinaryValue) > 0:
		return refuse("with type '" + base + "' must use field 'String'")
	case text == "" && len(v.BinaryValue) == 0:
		return refuse("must contain non-empty message attribute value for message attribute type '" + base + "'")
	case !aws.IsText(text):
		return refuse("holds a character that XML does not allow")
	case base == aws.NumberType && !aws.IsNumber(text):
		return invalidAttributeValue.With("Could not cast message attribute '%.256s' value to number.", name)
	case v.DataType != filter.ArrayType:
		return nil
	}
	if _, valid := filter.ParseArray([]byte(text)); !valid {
		return refuse("has the type " + filter.ArrayType + ", but is neither a JSON array nor JSON values with commas between")
	}
	return nil
}
