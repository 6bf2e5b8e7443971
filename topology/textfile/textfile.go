// Package textfile reads the text files that users bring, however their editor saved them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Read returns a file's text as UTF-8 with no byte order mark. The file is UTF-8, or UTF-16 with a
// mark. Line ends stay as they are. A file of more than limit bytes is refused, and errors name it.
func Read(path string, limit units.Bytes) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is over the limit of %v", path, limit)
	var text strings.Builder
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if info.Size() > int64(limit) {
			return "", tooLarge
		}
		text.Grow(int(info.Size()))
	}
	raw := &io.LimitedReader{R: file, N: int64(limit) + 1} // A pipe has no size to ask for.
	if _, err := io.Copy(&text, transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder()))); err != nil {
		return "", err
	}
	if raw.N == 0 {
		return "", tooLarge
	}
	return text.String(), nil
}
