package calibrate_test

import "testing"

func BenchmarkCalibrate(b *testing.B) {
	log := publishedLog(b, "marenostrum5/fit.csv")
	for b.Loop() {
		fit(b, scenario(b, mareNostrum), log)
	}
}
