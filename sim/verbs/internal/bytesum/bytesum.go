// Package bytesum adds vectors byte by byte, modulo 256, which is right wherever a vector is cut.
package bytesum

import "encoding/binary"

// block is the number of bytes that the vector instructions take at a time.
const block = 128

// Add adds to each byte of into that of from, which is at least as long.
func Add(into, from []byte) {
	from = from[:len(into)]
	if whole := len(into) &^ (block - 1); whole > 0 && hasVectors {
		addBlocks(&into[0], &from[0], whole)
		into, from = into[whole:], from[whole:]
	}
	for ; len(into) >= 8 && len(from) >= 8; into, from = into[8:], from[8:] {
		binary.LittleEndian.PutUint64(into, Words(binary.LittleEndian.Uint64(into), binary.LittleEndian.Uint64(from)))
	}
	for i := range into {
		into[i] += from[i]
	}
}

// Words adds eight pairs of bytes at once, with no carry from one to the next.
func Words(a, b uint64) uint64 {
	const high = 0x8080808080808080
	return (a&^high + b&^high) ^ (a^b)&high
}
