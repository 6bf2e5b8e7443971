package textfile_test

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/topology/textfile"
)

func save(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "saved.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEncodingsGiveTheSameText(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-8":        "1 µs",
		"UTF-8 marked": "\xef\xbb\xbf1 µs",
		"UTF-16LE":     "\xff\xfe1\x00 \x00\xb5\x00s\x00",
		"UTF-16BE":     "\xfe\xff\x001\x00 \x00\xb5\x00s",
	} {
		if text, err := textfile.Read(save(t, content), 10); text != "1 µs" || err != nil {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	for path, cause := range map[string]string{
		save(t, "eleven long"):               "over the limit of 10B",
		filepath.Join(t.TempDir(), "absent"): "open",
		t.TempDir():                          "read",
	} {
		if _, err := textfile.Read(path, 10); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", path, err, cause)
		}
	}
}

func zipped(content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content)) // A strings.Builder never fails.
	w.Close()
	return out.String()
}

func TestGzip(t *testing.T) {
	whole := zipped("\xef\xbb\xbf1 ") + zipped("µs")
	if text, err := textfile.Read(save(t, whole), 100); text != "1 µs" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	for content, cause := range map[string]string{
		whole[:len(whole)-3]:              "truncated gzip",
		zipped(strings.Repeat("a", 5000)): "over the limit of 100B once expanded",
	} {
		if _, err := textfile.Read(save(t, content), 100); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
