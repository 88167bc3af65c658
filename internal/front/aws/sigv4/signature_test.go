package sigv4

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// botocore signed both requests, with the key id:secret, at this time.
var signedAt = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

const (
	authorization = "AWS4-HMAC-SHA256 Credential=id/20260102/eu-west-1/sqs/aws4_request, SignedHeaders=host;x-amz-date;x-amz-target;x-note, " +
		"Signature=bf164c18377bc28b9d739ee17f3bd61111c29050f4855a0ffdb8c69d2d80309f"
	presigned = "http://localhost:9324/?Action=SendMessage&a-b=~%20%2B%2F%C3%A9&a=%2A&X-Amz-Algorithm=AWS4-HMAC-SHA256" +
		"&X-Amz-Credential=id%2F20260102%2Feu-west-1%2Fsqs%2Faws4_request&X-Amz-Date=20260102T030405Z&X-Amz-Expires=3600" +
		"&X-Amz-SignedHeaders=host&X-Amz-Signature=11ce565741085a5e4881ed3309e248997c55f5a9e78a8602df31684a24ab14e5"
)

func withHeader(authorization string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "http://localhost:9324/000000000000/t:c%23x", nil)
	r.Header = http.Header{
		"Authorization": {authorization}, "X-Amz-Date": {"20260102T030405Z"}, "X-Amz-Target": {"AmazonSQS.PurgeQueue"}, "X-Note": {" a   b "},
	}
	return r
}

func check(r *http.Request, body string, age time.Duration) error {
	s, err := Parse(r)
	if err != nil {
		return err
	}
	return s.Verify("secret", []byte(body), signedAt.Add(age), new(url.URL))
}

func TestLifetime(t *testing.T) {
	byURL := httptest.NewRequest(http.MethodGet, presigned, nil)
	for _, c := range []struct {
		r     *http.Request
		body  string
		age   time.Duration
		words string
	}{
		{withHeader(authorization), "{}", maxSkew, ""},
		{withHeader(authorization), "{}", maxSkew + time.Second, "Signature expired"},
		{withHeader(authorization), "{}", -maxSkew - time.Second, "not yet current"},
		{byURL, "", time.Hour, ""},
		{byURL, "", time.Hour + time.Second, "Signature expired"},
		{byURL, "Action=DeleteQueue", 0, "does not match"},
	} {
		if err := check(c.r, c.body, c.age); (err == nil) != (c.words == "") || err != nil && !strings.Contains(err.Error(), c.words) {
			t.Errorf("%s after %s: %v", c.r.Method, c.age, err)
		}
	}
}

func TestEveryPartIsSigned(t *testing.T) {
	for part, change := range map[string]func(*http.Request){
		"method": func(r *http.Request) { r.Method = http.MethodGet },
		"host":   func(r *http.Request) { r.Host = "localhost" },
		"path":   func(r *http.Request) { r.URL.Path += "y" },
		"query":  func(r *http.Request) { r.URL.RawQuery = "QueueUrl=q" },
		"target": func(r *http.Request) { r.Header.Set("X-Amz-Target", "AmazonSQS.DeleteQueue") },
		"date":   func(r *http.Request) { r.Header.Set("X-Amz-Date", "20260102T030406Z") },
	} {
		r := withHeader(authorization)
		if change(r); check(r, "{}", 0) == nil {
			t.Errorf("a changed %s passed", part)
		}
	}
	if check(withHeader(authorization), "{ }", 0) == nil {
		t.Error("a changed body passed")
	}
	r := httptest.NewRequest(http.MethodGet, presigned, nil)
	r.Header.Set("X-Amz-Target", "AmazonSQS.DeleteQueue")
	if err := check(r, "", 0); !errors.Is(err, ErrIncomplete) {
		t.Errorf("an unsigned target gave %v", err)
	}
}

// The digest that botocore made is good for its own credential only.
func FuzzAuthorization(f *testing.F) {
	f.Add(authorization)
	f.Add("AWS4-HMAC-SHA256 Credential=////aws4_request,SignedHeaders=host,Signature=0")
	f.Fuzz(func(t *testing.T, header string) {
		if check(withHeader(header), "{}", 0) == nil && !strings.Contains(header, "/20260102/eu-west-1/sqs/aws4_request") {
			t.Errorf("%q passed", header)
		}
	})
}
