package sqs

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// wantsAttribute reads a receive's MessageAttributeNames.
func wantsAttribute(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, ".*")
		return pattern == name || pattern == "All" || pattern == "*" || open && strings.HasPrefix(name, prefix)
	})
}

// toAttributeValue converts an attribute that any front may have sent. A value that
// SQS cannot carry under its own type comes as Binary, with that type as the
// label: Binary.String.
func toAttributeValue(a queue.Attribute) aws.AttributeValue {
	dataType := asText(cmp.Or(a.Type, aws.StringType))
	switch base, text := aws.BaseType(dataType), string(a.Value); {
	case (base == aws.StringType || base == aws.NumberType) && aws.IsText(text), len(a.Value) == 0:
		if base != aws.StringType && base != aws.NumberType {
			dataType = aws.StringType + "." + dataType // clients cannot tell empty bytes from none
		}
		return aws.AttributeValue{DataType: dataType, StringValue: &text}
	case base != aws.BinaryType:
		dataType = aws.BinaryType + "." + dataType
	}
	return aws.AttributeValue{DataType: dataType, BinaryValue: a.Value}
}

func digest(content []byte) string {
	sum := md5.Sum(content)
	return hex.EncodeToString(sum[:])
}

// attributesDigest is the MD5 that SDKs compare with their own. It is empty
// for no attributes: the digest of nothing breaks some SDKs.
func attributesDigest(m aws.AttributeMap) string {
	if len(m) == 0 {
		return ""
	}
	var encoded []byte
	add := func(part []byte) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(part))), part...)
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		v, transport := m[name], byte(1)
		if aws.BaseType(v.DataType) == aws.BinaryType {
			transport = 2
		}
		add([]byte(name))
		add([]byte(v.DataType))
		encoded = append(encoded, transport)
		add(v.Bytes())
	}
	return digest(encoded)
}

// asText percent-encodes a name or id from another front if SQS cannot carry it.
func asText(s string) string {
	if aws.IsText(s) {
		return s
	}
	return url.PathEscape(s)
}
