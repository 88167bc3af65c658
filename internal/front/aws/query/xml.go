package query

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"unicode"
)

// WriteResult writes the answer to an action. With a nil result it has no
// result element.
func WriteResult(out *bytes.Buffer, namespace, action string, result any, requestID string) {
	fmt.Fprintf(out, `<?xml version="1.0"?><%sResponse xmlns="%s">`, action, namespace)
	if result != nil {
		writeElement(out, action+"Result", reflect.ValueOf(result))
	}
	fmt.Fprintf(out, "<ResponseMetadata><RequestId>%s</RequestId></ResponseMetadata></%sResponse>", requestID, action)
}

// An Error is a refusal or failure as XML shows it.
type Error struct {
	Type    string // Sender or Receiver
	Code    string
	Message string
	Detail  string
}

// WriteError writes the answer to a call that failed.
func WriteError(out *bytes.Buffer, namespace string, e Error, requestID string) {
	fmt.Fprintf(out, `<?xml version="1.0"?><ErrorResponse xmlns="%s">`, namespace)
	writeElement(out, "Error", reflect.ValueOf(e))
	fmt.Fprintf(out, "<RequestId>%s</RequestId></ErrorResponse>", requestID)
}

func writeElement(out *bytes.Buffer, name string, v reflect.Value) {
	out.WriteString("<" + name + ">")
	opened := out.Len()
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		for as, value := range fields(v) {
			if !as.omits(value) {
				writeField(out, as.names[0], as, value)
			}
		}
	case v.Type() == bytesType:
		out.WriteString(base64.StdEncoding.EncodeToString(v.Bytes()))
	case v.Kind() == reflect.String:
		_, _ = escaper.WriteString(out, strings.Map(toXMLCharacter, v.String())) // a buffer takes every write
	default:
		fmt.Fprint(out, v.Interface())
	}
	if out.Len() > opened {
		out.WriteString("</" + name + ">")
		return
	}
	out.Truncate(opened - len(">"))
	out.WriteString("/>")
}

// escaper escapes what AWS does and no more, since scripts read this XML with
// sed. A parser would fold a bare CR into LF.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\r", "&#xD;")

// toXMLCharacter is for errors, which can quote anything. Messages are checked before.
func toXMLCharacter(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
		return unicode.ReplacementChar
	}
	return r
}

func writeField(out *bytes.Buffer, name string, as field, v reflect.Value) {
	switch outer, inner, nested := strings.Cut(name, "."); {
	case nested:
		out.WriteString("<" + outer + ">")
		writeField(out, inner, as, v)
		out.WriteString("</" + outer + ">")
	case v.Kind() == reflect.Map:
		for _, key := range sortedKeys(v) {
			out.WriteString("<" + name + ">")
			writeElement(out, as.key, key)
			writeElement(out, as.value, v.MapIndex(key))
			out.WriteString("</" + name + ">")
		}
	case v.Kind() == reflect.Slice && v.Type() != bytesType:
		for i := range v.Len() {
			writeElement(out, name, v.Index(i))
		}
	default:
		writeElement(out, name, v)
	}
}
