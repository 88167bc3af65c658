package query

import (
	"cmp"
	"reflect"
	"strings"
)

// ResultJSON is what [WriteResult] writes, for a caller that asks for JSON.
func ResultJSON(action string, result any, requestID string) any {
	response := map[string]any{"ResponseMetadata": map[string]string{"RequestId": requestID}}
	if result != nil {
		response[action+"Result"] = jsonValue(reflect.ValueOf(result), field{})
	}
	return map[string]any{action + "Response": response}
}

// ErrorJSON is what [WriteError] writes, for a caller that asks for JSON.
func ErrorJSON(e Error, requestID string) any {
	return map[string]any{"Error": map[string]string{"Type": e.Type, "Code": e.Code, "Message": e.Message}, "RequestId": requestID}
}

// lowerCase are the members that this form spells unlike AWS's JSON protocol.
var lowerCase = map[string]string{"Messages": "messages", "QueueUrls": "queueUrls"}

// jsonValue has null for what XML leaves out.
func jsonValue(v reflect.Value, as field) any {
	if as.omits(v) {
		return nil
	}
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		members := map[string]any{}
		for as, value := range fields(v) {
			members[cmp.Or(lowerCase[as.member], as.member)] = jsonValue(value, as)
		}
		return members
	case v.Kind() == reflect.Map && !strings.HasSuffix(as.names[0], ".entry"):
		entries := []any{}
		for _, key := range sortedKeys(v) {
			entries = append(entries, map[string]any{as.key: key.String(), as.value: jsonValue(v.MapIndex(key), field{})})
		}
		return entries
	case v.Kind() == reflect.Slice && v.Type() != bytesType:
		items := []any{}
		for i := range v.Len() {
			items = append(items, jsonValue(v.Index(i), field{}))
		}
		return items
	}
	return v.Interface()
}
