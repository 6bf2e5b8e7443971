package chakra

import (
	"errors"
	"fmt"
	"math"
	"unique"

	"google.golang.org/protobuf/encoding/protowire"
)

// kind is the type of a node, by the format's number.
type kind uint8

const (
	metadata kind = iota + 1
	load
	store
	compute
	send
	receive
	collective
)

// absent stands for a number that a node does not give.
const absent = -1

// node is what a file says of one.
type node struct {
	id   uint64
	name unique.Handle[string]
	kind kind
	// onHost is set on a call of the host's, and multiplies on a product of matrices.
	onHost, multiplies bool
	microseconds       uint64
	operations, tensor float64
	// group is the name of its process group. All numbers from here on may be absent.
	group                          unique.Handle[string]
	operation, size, from, to, tag int64
}

// file is one rank's nodes as they were written.
type file struct {
	schema string
	nodes  []node
	// data and control have, by node, the ids that it depends on.
	data, control [][]uint64
	// declared is the text of a node that lists process groups.
	declared string
}

var errDamaged = errors.New("it is cut short or damaged")

// field is one of a message, with its number or its bytes.
type field struct {
	number   protowire.Number
	wireType protowire.Type
	value    uint64
	bytes    []byte
}

func eachField(message []byte, visit func(f field) error) error {
	for len(message) > 0 {
		var f field
		var length int
		f.number, f.wireType, length = protowire.ConsumeTag(message)
		if length < 0 {
			return errDamaged
		}
		message = message[length:]
		switch f.wireType {
		case protowire.VarintType:
			f.value, length = protowire.ConsumeVarint(message)
		case protowire.Fixed64Type:
			f.value, length = protowire.ConsumeFixed64(message)
		case protowire.Fixed32Type:
			var short uint32
			short, length = protowire.ConsumeFixed32(message)
			f.value = uint64(short)
		case protowire.BytesType:
			f.bytes, length = protowire.ConsumeBytes(message)
		default:
			length = -1
		}
		if length < 0 {
			return errDamaged
		}
		message = message[length:]
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// decode reads a header and then up to so many nodes.
func decode(content []byte, room int) (*file, error) {
	header, length := protowire.ConsumeBytes(content)
	f := new(file)
	if length < 0 || f.readHeader(header) != nil {
		return nil, errors.New("it does not begin with Chakra's header, so it is no such trace, or one of schema 0.0.3 or older, which needs converting again")
	}
	for content = content[length:]; len(content) > 0; content = content[length:] {
		var message []byte
		message, length = protowire.ConsumeBytes(content)
		switch {
		case len(f.nodes) == room:
			return nil, fmt.Errorf("the trace is over the limit of %d nodes", MaxNodes)
		case length < 0 || f.readNode(message) != nil:
			return nil, fmt.Errorf("after %d nodes, %w", len(f.nodes), errDamaged)
		}
	}
	return f, nil
}

func (f *file) readHeader(message []byte) error {
	const version, attributes = 1, 2
	return eachField(message, func(entry field) error {
		if entry.wireType != protowire.BytesType || entry.number != version && entry.number != attributes {
			return errDamaged
		}
		if entry.number == version {
			return nil
		}
		name, value, err := readAttribute(entry.bytes)
		if string(name) == "schema" {
			f.schema = string(value.bytes)
		}
		return err
	})
}

func (f *file) readNode(message []byte) error {
	const id, name, nodeType, controlDeps, dataDeps, duration, inputs, attributes = 1, 2, 3, 4, 5, 7, 8, 10
	none := unique.Make("")
	n := node{name: none, group: none, operation: absent, size: absent, from: absent, to: absent, tag: absent}
	var data, control []uint64
	var given []byte
	err := eachField(message, func(entry field) (err error) {
		switch int(entry.number) {
		case id:
			n.id = entry.value
		case name:
			n.name = unique.Make(string(entry.bytes))
		case nodeType:
			n.kind = kind(min(entry.value, math.MaxUint8))
		case controlDeps:
			control, err = appendIDs(control, entry)
		case dataDeps:
			data, err = appendIDs(data, entry)
		case duration:
			n.microseconds = entry.value
		case inputs:
			given = entry.bytes
		case attributes:
			err = n.readAttribute(entry.bytes)
		}
		return err
	})
	if err == nil && n.declaresGroups() {
		const values = 1
		err = eachField(given, func(entry field) error {
			if entry.number == values {
				f.declared = string(entry.bytes)
			}
			return nil
		})
	}
	if err == nil {
		f.nodes = append(f.nodes, n)
		f.data = append(f.data, data)
		f.control = append(f.control, control)
	}
	return err
}

// appendIDs takes one, or a packed run of them.
func appendIDs(ids []uint64, entry field) ([]uint64, error) {
	if entry.wireType != protowire.BytesType {
		return append(ids, entry.value), nil
	}
	for packed := entry.bytes; len(packed) > 0; {
		id, length := protowire.ConsumeVarint(packed)
		if length < 0 {
			return nil, errDamaged
		}
		ids = append(ids, id)
		packed = packed[length:]
	}
	return ids, nil
}

func readAttribute(message []byte) (name []byte, value field, err error) {
	const nameField, docField = 1, 2
	err = eachField(message, func(entry field) error {
		if entry.number == nameField {
			name = entry.bytes
		} else if entry.number != docField {
			value = entry
		}
		return nil
	})
	return name, value, err
}

// amount is an attribute's value, whichever type its writer chose.
func (f field) amount() float64 {
	const double, float, sint32, sint64, sfixed32 = 3, 5, 15, 17, 23
	switch int(f.number) {
	case double:
		return math.Float64frombits(f.value)
	case float:
		return float64(math.Float32frombits(uint32(f.value)))
	case sint32, sint64:
		return float64(protowire.DecodeZigZag(f.value))
	case sfixed32:
		return float64(int32(f.value))
	}
	return float64(int64(f.value))
}

func (n *node) readAttribute(message []byte) error {
	name, value, err := readAttribute(message)
	amount := 0.0
	count := int64(absent)
	if value.amount() >= 0 {
		amount = min(value.amount(), 1<<62)
		count = int64(amount)
	}
	switch string(name) {
	case "is_cpu_op":
		n.onHost = amount != 0
	case "op_type":
		n.multiplies = string(value.bytes) == "M"
	case "num_ops":
		n.operations = amount
	case "tensor_size":
		n.tensor = amount
	case "comm_type":
		n.operation = count
	case "comm_size":
		n.size = count
	case "comm_src":
		n.from = count
	case "comm_dst":
		n.to = count
	case "comm_tag":
		n.tag = count
	case "pg_name":
		n.group = unique.Make(string(value.bytes))
		if value.wireType != protowire.BytesType {
			n.group = unique.Make(fmt.Sprint(count))
		}
	}
	return err
}
