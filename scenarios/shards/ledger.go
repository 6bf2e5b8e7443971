package shards

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
)

// ledger implements [scenarios.Ledger].
type ledger struct {
	Work
	warn func(string)
	file File
	// resumed is set if it began with some records, and journalled if the journal holds any.
	resumed, journalled bool
	journal             *os.File
}

func (l *ledger) Open(files []string, cases int) (due []int, err error) {
	l.file.Cases = cases
	if l.file.Files, err = digest(files); err != nil {
		return nil, err
	}
	if l.Earlier != "" {
		if earlier, err := Read(l.Earlier); err == nil && earlier.Header == l.file.Header {
			l.file = *earlier
		}
	}
	if l.Journal != "" {
		if err := l.openJournal(); err != nil {
			return nil, fmt.Errorf("cannot keep a journal: %w", err)
		}
	}
	done := make([]bool, cases)
	for _, record := range l.file.Records {
		done[record.Case] = true
		l.resumed = true
	}
	due = slices.DeleteFunc(l.Shard.cases(cases), func(index int) bool { return done[index] })
	if l.resumed {
		owned := l.Shard.size(cases)
		l.tell(fmt.Sprintf("%d of %d cases were finished before, and are not run again", owned-len(due), owned))
	}
	return due, nil
}

func (l *ledger) tell(text string) {
	if l.warn != nil {
		l.warn(text)
	}
}

func digest(paths []string) (string, error) {
	all := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue // A pipe has been read, and a second reading would wait for ever.
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		own := sha256.New()
		_, err = io.Copy(own, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		all.Write(own.Sum(nil))
	}
	return hex.EncodeToString(all.Sum(nil)), nil
}

func (l *ledger) openJournal() error {
	text, err := os.ReadFile(l.Journal)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	header, rest, notJournal := parseHeader(string(text))
	l.file.FoundJournal = notJournal == nil
	switch {
	case notJournal == nil && header == l.file.Header:
		l.replay(rest)
		if l.journal, err = os.OpenFile(l.Journal, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, err = l.journal.WriteString("\n") // ends a line that a kill has torn
		}
		return err
	case notJournal == nil:
		l.tell(fmt.Sprintf("%s is of another sweep, and is started afresh: %s", l.Journal, cmp.Or(l.file.difference(header), "it is of another shard")))
	case !isTornHeader(string(text)):
		return fmt.Errorf("%s is in the way: %w", l.Journal, notJournal)
	}
	if l.journal, err = os.OpenFile(l.Journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_TRUNC, 0o666); err != nil {
		return err
	}
	return json.NewEncoder(l.journal).Encode(l.file.Header)
}

// isTornHeader reports whether text is what a kill leaves of a journal's first line.
func isTornHeader(text string) bool {
	const start = `{"fabricsim_shard":`
	return !strings.Contains(text, "\n") && (strings.HasPrefix(text, start) || strings.HasPrefix(start, text))
}

// replay passes over torn lines, whose cases then run again.
func (l *ledger) replay(text string) {
	for text := range strings.Lines(text) {
		var entry line
		if json.Unmarshal([]byte(text), &entry) == nil {
			l.file.add(entry)
			l.journalled = true
		}
	}
}

// Keep hands each line to the system at once, so that it outlives even SIGKILL.
func (l *ledger) Keep(record scenarios.Record, notes []string) error {
	if l.Shard.Count > 0 || l.resumed {
		l.file.Records = append(l.file.Records, record)
	}
	if l.journal == nil {
		return nil
	}
	l.journalled = true
	return json.NewEncoder(l.journal).Encode(line{Record: &record, Notes: notes})
}

func (l *ledger) close() error {
	switch {
	case l.journal == nil:
		return nil
	case l.journalled:
		return l.journal.Close()
	}
	return errors.Join(l.journal.Close(), os.Remove(l.Journal))
}
