package sweep_test

import (
	"context"
	"fmt"

	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
)

func ExampleMap() {
	fmt.Println(sweep.Map(context.Background(), 5, sweep.Options{}, func(_ context.Context, index int) (int, error) {
		return index * index, nil
	}))
	// Output: [0 1 4 9 16] <nil>
}
