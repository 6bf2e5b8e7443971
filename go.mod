module github.com/fabricsim/fabricsim

go 1.26.8

require (
	github.com/bits-and-blooms/bitset v1.30.3
	golang.org/x/text v0.44.0
	gonum.org/v1/gonum v0.17.0
	pgregory.net/rapid v1.3.0
)
