package profiles

import (
	"slices"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera"
)

const testDER = "302e020100300506032b657004220420" + testKey

func TestHederaSettings(t *testing.T) {
	env := []string{
		"HEDERA_NETWORK=Mainnet", "HEDERA_OPERATOR_ID=0.0.7", "HEDERA_OPERATOR_KEY=k", "HEDERA_OPERATOR_KEY_TYPE=ECDSA",
		"HEDERA_MIRROR_URL=" + testNode, "HEDERA_KEYSTORE_PASSWORD= p ",
	}
	want := hedera.Config{Network: "mainnet", OperatorID: "0.0.7", OperatorKey: "k", KeyType: "ecdsa", MirrorURL: testNode, KeystorePassword: " p "}
	equal(t, builtIn(t, "profile: amm", env...).Hedera, want)
	want.Network, want.OperatorID, want.Nodes = "previewnet", "0.0.8", map[string]string{"0.0.3": "127.0.0.1:1"}
	equal(t, builtIn(t, "hedera: {network: previewnet, operator_id: 0.0.8, nodes: {0.0.3: '127.0.0.1:1'}}", env...).Hedera, want)
}

func TestHederaMountsSign(t *testing.T) {
	c := builtIn(t, "profile: hts,hcs", "HEDERA_OPERATOR_ID=0.0.7", "HEDERA_OPERATOR_KEY="+testDER, "HEDERA_MIRROR_URL="+testNode, "HEDERA_NETWORK=testnet")
	equal(t, names(c), "hcs,hts")
	for _, spec := range c.Mounts {
		if _, ok := spec.Mount.(mounts.Signer); !ok {
			t.Errorf("%s is no signer", spec.Name)
		}
	}
}

func TestTheHederaSectionSteersTheMirror(t *testing.T) {
	for section, variable := range map[string]string{"network: mainnet": "HEDERA_NETWORK=mainnet", "mirror_url: " + testNode: "HEDERA_MIRROR_URL=" + testNode} {
		got := builtIn(t, "profile: mirror\nhedera:\n  "+section, "HEDERA_NETWORK=previewnet").Mounts[0].Identity
		equal(t, got, builtIn(t, "profile: mirror", variable).Mounts[0].Identity)
		if got == builtIn(t, "profile: mirror", "HEDERA_NETWORK=previewnet").Mounts[0].Identity {
			t.Errorf("%s changed nothing", section)
		}
	}
}

func TestAMissingVariableLeadsToNoOtherNetworkOrPassword(t *testing.T) {
	for key, profile := range map[string]string{"network": "hedera", "mirror_url": "hedera", "keystore_password": "hts"} {
		for _, spec := range builtIn(t, "profile: "+profile+"\nhedera: {"+key+": '${UNSET}'}", "HEDERA_MIRROR_URL="+testNode).Mounts {
			contains(t, reason(t, spec), "set UNSET")
		}
	}
}

func TestHederaSecretsAreRedactedAndReachNoChild(t *testing.T) {
	const sec1 = "30540201010420" + testKey + "a00706052b8104000aa124032200"
	for _, key := range []string{testDER, "0x" + testKey, sec1 + strings.Repeat("02", 33), testKey + strings.Repeat("ab", 32)} {
		c := builtIn(t, "hedera: {operator_key: '${H_A}'}\nmounts: {own: {command: x, pass_env: ['H*']}}",
			"H_A="+key, "H_B=harmless", "HEDERA_KEYSTORE_PASSWORD=correct horse")
		for _, secret := range []string{key, testKey, "correct horse"} {
			if !slices.Contains(c.Secrets, secret) {
				t.Errorf("%s is not among %q", secret, c.Secrets)
			}
		}
		equal(t, launchOf(t, c.Mounts[0]).PassEnv, []string{"H_B"})
	}
}
