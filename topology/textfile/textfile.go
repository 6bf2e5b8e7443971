// Package textfile reads the text files that users bring, however their editor saved them.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricsim/fabricsim/topology/units"
)

const gzipMagic = "\x1f\x8b"

// Read returns a file's text as UTF-8 with no byte order mark. The file is UTF-8, or UTF-16 with a
// mark, and may be gzipped. Line ends stay as they are. A file that is or expands to more than limit
// bytes is refused, and errors name it.
func Read(path string, limit units.Bytes) (string, error) {
	return read(path, limit, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadBytes is Read for a file that holds no text.
func ReadBytes(path string, limit units.Bytes) ([]byte, error) {
	content, err := read(path, limit, transform.Nop)
	return []byte(content), err
}

func read(path string, limit units.Bytes, decoder transform.Transformer) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is over the limit of %v", path, limit)
	size := int64(0) // A pipe has no size to ask for.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
		if size > int64(limit) {
			return "", tooLarge
		}
	}
	raw := &io.LimitedReader{R: file, N: int64(limit) + 1}
	content := bufio.NewReader(raw)
	if start, _ := content.Peek(len(gzipMagic)); string(start) == gzipMagic {
		content, size, err = expand(content, limit)
		if raw.N == 0 || size > int64(limit) {
			return "", fmt.Errorf("%w once expanded", tooLarge)
		} else if err != nil {
			return "", fmt.Errorf("%s is a damaged or truncated gzip file: %w", path, err)
		}
	}
	decoded := &io.LimitedReader{R: transform.NewReader(content, decoder), N: int64(limit) + 1}
	pieces, err := readPieces(decoded, size)
	if err != nil {
		return "", err
	}
	if raw.N == 0 || decoded.N == 0 {
		return "", tooLarge
	}
	return strings.Join(pieces, ""), nil
}

// readPieces reads the expected size as one piece. Any more comes in small ones, since a buffer that
// grew would take several times the limit before the text could be refused.
func readPieces(r io.Reader, expected int64) (pieces []string, err error) {
	for size := expected + 1; err == nil; size = 1 << 16 {
		var piece strings.Builder
		piece.Grow(int(size))
		_, err = io.CopyN(&piece, r, size)
		pieces = append(pieces, piece.String())
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return pieces, err
}

// expand measures gzipped content before it hands it out, so that too much of it costs no memory.
func expand(zipped io.Reader, limit units.Bytes) (content *bufio.Reader, size int64, err error) {
	var seen bytes.Buffer
	expanded, err := gzip.NewReader(io.TeeReader(zipped, &seen))
	if err != nil {
		return nil, 0, err
	}
	if size, err = io.Copy(io.Discard, io.LimitReader(expanded, int64(limit)+1)); err != nil {
		return nil, 0, err
	}
	return bufio.NewReader(expanded), size, expanded.Reset(&seen)
}

// Lines yields the lines that are not blank, with their numbers and without the space around them.
// Lines end in LF or CRLF, or in CR if the text holds no LF.
func Lines(text string) iter.Seq2[int, string] {
	end := "\n"
	if !strings.Contains(text, end) {
		end = "\r"
	}
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, end) {
			number++
			line = strings.TrimSpace(line)
			if line != "" && !yield(number, line) {
				return
			}
		}
	}
}

var colourPattern = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// WithoutColours removes the escape codes that a terminal's log holds.
func WithoutColours(text string) string {
	if !strings.Contains(text, "\x1b") { // This spares a large file a copy.
		return text
	}
	return colourPattern.ReplaceAllString(text, "")
}
