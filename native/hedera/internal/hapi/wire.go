package hapi

import (
	"errors"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protobuf message being written. As in proto3, zero values are left out.
type message []byte

func (m message) int(n protowire.Number, v int64) message {
	if v == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, n, protowire.VarintType), uint64(v))
}

func (m message) sint(n protowire.Number, v int64) message {
	return m.int(n, int64(protowire.EncodeZigZag(v)))
}

func (m message) flag(n protowire.Number, v bool) message {
	return m.int(n, int64(protowire.EncodeBool(v)))
}

// child writes a field even when it is empty.
func (m message) child(n protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, n, protowire.BytesType), v)
}

func (m message) bytes(n protowire.Number, v []byte) message {
	if len(v) == 0 {
		return m
	}
	return m.child(n, v)
}

func (m message) text(n protowire.Number, v string) message { return m.bytes(n, []byte(v)) }

func (m message) id(n protowire.Number, v ID) message {
	return m.bytes(n, message{}.int(1, v.Shard).int(2, v.Realm).int(3, v.Num))
}

func (m message) txID(n protowire.Number, v TxID) message {
	return m.child(n, message{}.child(1, message{}.int(1, v.Seconds).int(2, int64(v.Nanos))).id(2, v.Payer))
}

func (m message) duration(n protowire.Number, v time.Duration) message {
	return m.child(n, message{}.int(1, int64(v/time.Second)))
}

func (m message) key(n protowire.Number, v PublicKey) message {
	if v.kind == ECDSA {
		return m.bytes(n, message{}.text(7, v.raw))
	}
	return m.bytes(n, message{}.text(2, v.raw))
}

var errMalformed = errors.New("malformed answer")

// fields is a message that was read. Readers of one answer share a flag that
// is raised by the first malformed part, so that it is checked once at the end.
type fields struct {
	values    map[protowire.Number][]value
	malformed *bool
}

type value struct {
	typ protowire.Type
	raw []byte // a varint's bytes, or the contents of a length-delimited field
}

func readFields(b []byte, malformed *bool) fields {
	f := fields{map[protowire.Number][]value{}, malformed}
	for len(b) > 0 {
		n, typ, size := protowire.ConsumeField(b)
		if size < 0 {
			*malformed = true
			break
		}
		_, _, tag := protowire.ConsumeTag(b)
		raw := b[tag:size]
		if typ == protowire.BytesType {
			raw, _ = protowire.ConsumeBytes(raw)
		}
		f.values[n], b = append(f.values[n], value{typ, raw}), b[size:]
	}
	return f
}

// ints reads a repeated integer, packed or not. None that is read here may be negative.
func (f fields) ints(n protowire.Number) (all []int64) {
	for _, v := range f.values[n] {
		for b := v.raw; len(b) > 0; {
			x, size := protowire.ConsumeVarint(b)
			if size < 0 || int64(x) < 0 || v.typ != protowire.VarintType && v.typ != protowire.BytesType {
				*f.malformed = true
				return nil
			}
			all, b = append(all, int64(x)), b[size:]
		}
	}
	return all
}

func (f fields) int(n protowire.Number) (last int64) {
	for _, v := range f.values[n] {
		*f.malformed = *f.malformed || v.typ != protowire.VarintType
	}
	if all := f.ints(n); len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

func (f fields) children(n protowire.Number) (all []fields) {
	for _, v := range f.values[n] {
		*f.malformed = *f.malformed || v.typ != protowire.BytesType
		all = append(all, readFields(v.raw, f.malformed))
	}
	return all
}

func (f fields) child(n protowire.Number) fields {
	if all := f.children(n); len(all) > 0 {
		return all[len(all)-1]
	}
	return fields{malformed: f.malformed}
}

func (f fields) id(n protowire.Number) ID {
	c := f.child(n)
	return ID{c.int(1), c.int(2), c.int(3)}
}
