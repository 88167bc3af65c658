package aws

import "testing"

func TestJavaScriptSDKWithConsumer(t *testing.T) {
	t.Parallel()
	output(t, command(t, start(t), "node", script(t, "js/consume.js")))
}
