// Reports what the official SDK makes of the request on standard input. It opens no connection.
const sdk = require("@hiero-ledger/sdk");
const { proto } = require("@hiero-ledger/proto");
const input = JSON.parse(require("fs").readFileSync(0, "utf8"));

// Prints the SDK's value at a dotted path.
function show(tx, path) {
  const value = path.split(".").reduce((v, name) => v?.[name], tx);
  if (value instanceof sdk.Hbar) return value.toTinybars().toString();
  if (value instanceof sdk.PublicKey) return value.toStringRaw();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  return String(value ?? null);
}

function verifies(bytes, keys) {
  const tx = sdk.Transaction.fromBytes(bytes);
  return keys.map((key) => sdk.PublicKey.fromString(key).verifyTransaction(tx));
}

function inspect({ Bytes, Keys, Paths }) {
  const bytes = Buffer.from(Bytes, "base64");
  const tx = sdk.Transaction.fromBytes(bytes);
  const signed = proto.SignedTransaction.decode(proto.Transaction.decode(bytes).signedTransactionBytes);
  tx.body = proto.TransactionBody.decode(signed.bodyBytes); // for fields that the SDK drops, such as chunkInfo
  const tampered = Buffer.from(bytes);
  tampered[tampered.indexOf("audit")] ^= 1;
  return {
    Fields: Object.fromEntries(Paths.map((path) => [path, show(tx, path)])),
    Verified: verifies(bytes, Keys),
    Tampered: verifies(tampered, Keys),
  };
}

function forms({ Kind, DER }) {
  const key = Kind === "ecdsa" ? sdk.PrivateKey.fromStringECDSA(DER) : sdk.PrivateKey.fromStringED25519(DER);
  const pub = key.publicKey;
  return {
    DER: key.toStringDer(), Raw: key.toStringRaw(), PublicDER: pub.toStringDer(), PublicRaw: pub.toStringRaw(),
    EVM: Kind === "ecdsa" ? "0x" + pub.toEvmAddress() : "",
  };
}

function checksum({ ID, Ledger }) {
  const ledgerId = sdk.LedgerId.fromString(Ledger);
  return sdk.AccountId.fromString(ID).toStringWithChecksum({ ledgerId, _network: { _ledgerId: ledgerId } });
}

function receipt(answer) {
  return Buffer.from(proto.Response.encode({ transactionGetReceipt: answer }).finish()).toString("base64");
}

const status = (name) => proto.ResponseCodeEnum[name];
console.log(JSON.stringify(input.map({ inspect, forms, checksum, receipt, status }[process.argv[2]])));
