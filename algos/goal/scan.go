package goal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	endOfLine
	word
	number
	symbol
)

// annotationMark starts a comment that is read, as a symbol and then the rest of its line.
const annotationMark = "//@"

// SyntaxError is text that is not GOAL.
type SyntaxError struct {
	Line int
	What string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.What) }

// scanner cuts text into tokens. It keeps its first error, after which the file seems to have ended.
type scanner struct {
	rest  string
	kind  tokenKind
	token string
	line  int // of the token
	err   error
}

func (s *scanner) fail(format string, details ...any) { s.failAt(s.line, format, details...) }

func (s *scanner) failAt(line int, format string, details ...any) {
	if s.err == nil {
		s.err = &SyntaxError{line, fmt.Sprintf(format, details...)}
	}
	s.rest = ""
	s.kind = endOfFile
	s.token = ""
}

func (s *scanner) unexpected(want string) {
	switch s.kind {
	case endOfFile:
		s.fail("want %s, but the file ends", want)
	case endOfLine:
		s.fail("want %s, but the line ends", want)
	default:
		s.fail("want %s, got %.40q", want, s.token)
	}
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func (s *scanner) advance() {
	if s.kind == endOfLine && s.rest != "" {
		s.line++
	}
	s.skipBlanks()
	text := s.rest
	end := 1
	switch {
	case text == "":
		s.kind = endOfFile
		end = 0
	case isLetter(text[0]):
		s.kind = word
		for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || text[end] == '_') {
			end++
		}
	case isDigit(text[0]) || text[0] == '-':
		s.kind = number
		for end < len(text) && isDigit(text[end]) {
			end++
		}
	case strings.HasPrefix(text, "\r\n"):
		s.kind = endOfLine
		end = 2
	case text[0] == '\n' || text[0] == '\r':
		s.kind = endOfLine
	case strings.HasPrefix(text, annotationMark):
		s.kind = symbol
		end = len(annotationMark)
	default:
		s.kind = symbol
		_, end = utf8.DecodeRuneInString(text)
	}
	s.token, s.rest = text[:end], text[end:]
}

// noBreakSpace comes with text that is pasted from slides and web pages.
const noBreakSpace = "\u00a0"

// skipBlanks passes over spaces and plain comments.
func (s *scanner) skipBlanks() {
	for s.rest != "" {
		switch c := s.rest[0]; {
		case c == ' ' || c == '\t':
			s.rest = s.rest[1:]
		case c == noBreakSpace[0] && strings.HasPrefix(s.rest, noBreakSpace):
			s.rest = s.rest[len(noBreakSpace):]
		case c != '/' || strings.HasPrefix(s.rest, annotationMark):
			return
		case strings.HasPrefix(s.rest, "//"):
			end := strings.IndexAny(s.rest, "\r\n")
			if end < 0 {
				end = len(s.rest)
			}
			s.rest = s.rest[end:]
		case strings.HasPrefix(s.rest, "/*"):
			comment, rest, closed := strings.Cut(s.rest[2:], "*/")
			if !closed {
				s.fail("this comment is never closed")
			}
			s.rest = rest
			s.line += strings.Count(comment, "\n")
		default:
			return
		}
	}
}

// at reports whether the token is a keyword, in any letter case, or a symbol.
func (s *scanner) at(keyword string) bool {
	return len(s.token) == len(keyword) && strings.EqualFold(s.token, keyword)
}

func (s *scanner) accept(keyword string) bool {
	found := s.at(keyword)
	if found {
		s.advance()
	}
	return found
}

func (s *scanner) expect(keyword string) {
	if !s.accept(keyword) {
		s.unexpected(strconv.Quote(keyword))
	}
}

func (s *scanner) word(what string) string {
	token := s.token
	if s.kind != word {
		s.unexpected(what)
	}
	s.advance()
	return token
}

// number reads an integer within limits. After an error it returns the lower limit.
func (s *scanner) number(what string, least, most int64) int64 {
	if s.kind != number {
		s.unexpected(what)
		return least
	}
	value, err := strconv.ParseInt(s.token, 10, 64)
	if err != nil || value < least || value > most {
		s.fail("%s must be from %d to %d, not %.40s", what, least, most, s.token)
		return least
	}
	s.advance()
	return value
}

func (s *scanner) skipEmptyLines() {
	for s.kind == endOfLine {
		s.advance()
	}
}

// endStatement checks that nothing else follows on the line, but for a brace or an annotation.
func (s *scanner) endStatement() {
	if s.kind > endOfLine && !s.at("}") && !s.at(annotationMark) {
		s.unexpected("the end of the line")
	}
	s.skipEmptyLines()
}
