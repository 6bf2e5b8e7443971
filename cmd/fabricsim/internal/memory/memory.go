// Package memory suits the process's use of memory to its work. Importing it is enough.
package memory

// Ballast spaces out garbage collections, which a small heap would run thousands of times a second in
// a sweep of small cases. It is never touched, so it takes no real memory.
var Ballast []byte

func init() { Ballast = make([]byte, 16<<20) }
