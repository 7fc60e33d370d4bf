package profiles

import (
	"strconv"
	"strings"

	"github.com/mdcp/mdcp/mounts/mcpclient"
)

// readOAuth reads how to log in to a remote server. A client's file may spell
// the keys its own way, and have others.
func (l *loader) readOAuth(f field) mcpclient.OAuth {
	if _, isMap := f.value.(table); f.r.lenient && !isMap {
		return mcpclient.OAuth{}
	}
	if !f.r.lenient {
		f.only("client_id", "client_secret", "scopes", "callback_port")
	}
	o := mcpclient.OAuth{
		ClientID:     f.first("client_id", "clientId").word(),
		ClientSecret: l.secret(f.first("client_secret", "clientSecret")),
		CallbackPort: scalar(f.first("callback_port", "callbackPort"), "a port from 1 to 65535", func(text string) (int, bool) {
			port, err := strconv.ParseUint(text, 10, 16)
			return int(port), err == nil && port > 0
		}),
	}
	if _, isText := f.get("scopes").value.(string); isText {
		o.Scopes = strings.Fields(f.get("scopes").text())
	} else {
		o.Scopes = f.get("scopes").texts()
	}
	if o.ClientSecret != "" && !f.first("client_id", "clientId").set() {
		unusable(f, "has a client_secret, so it needs a client_id")
	}
	return o
}
