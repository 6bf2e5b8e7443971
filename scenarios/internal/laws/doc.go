// Package laws holds the tests of what no run may get wrong. One seeded generator draws small scenarios
// over all features at once, every law is tried on each, and a scenario that breaks one is shrunk.
//
//	go test ./scenarios/internal/laws -scenarios 50000 -first 1000000 -timeout 0
//
// A new feature joins the generator, in generate_test.go.
package laws
