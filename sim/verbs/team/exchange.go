package team

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Exchange sends each letter to the rank of its key, and returns those that came, by sender. No
// process returns before all have called it.
func Exchange[T any](t *Team, letters map[int]T) (map[int]T, error) {
	sent := mail{}
	for to, letter := range letters {
		var text bytes.Buffer
		if err := gob.NewEncoder(&text).Encode(letter); err != nil {
			return nil, err
		}
		sent[to] = text.Bytes()
	}
	t.Waiting(true)
	defer t.Waiting(false)
	came, err := t.relay(sent)
	if err != nil {
		return nil, err
	}
	letters = make(map[int]T, len(came))
	for from, text := range came {
		var letter T
		if err := gob.NewDecoder(bytes.NewReader(text)).Decode(&letter); err != nil {
			return nil, fmt.Errorf("reading what rank %d sent: %w", from, err)
		}
		letters[from] = letter
	}
	return letters, nil
}

// Meet returns once all processes have called it.
func Meet(t *Team) error {
	_, err := Exchange[struct{}](t, nil)
	return err
}

// Gather gives the leader every process's value, by rank. The others get nothing.
func Gather[T any](t *Team, value T) ([]T, error) {
	letters, err := Exchange(t, map[int]T{Leader: value})
	values := make([]T, len(letters))
	for rank := range values {
		values[rank] = letters[rank]
	}
	return values, err
}

// Broadcast gives every process the leader's value.
func Broadcast[T any](t *Team, value T) (T, error) {
	letters := map[int]T{}
	if t.Rank == Leader {
		for rank := range t.Size {
			letters[rank] = value
		}
	}
	letters, err := Exchange(t, letters)
	return letters[Leader], err
}

// mail holds letters by receiver on their way to the leader, and by sender on their way back.
type mail map[int][]byte

func (t *Team) relay(sent mail) (_ mail, err error) {
	if t.Rank != Leader {
		t.links[Leader].send(mailFrame, sent)
		return t.links[Leader].receive()
	}
	boxes := make([]mail, t.Size)
	for rank := range boxes {
		boxes[rank] = mail{}
	}
	for from := range t.Size {
		if from != Leader {
			if sent, err = t.linkTo(from).receive(); err != nil {
				return nil, err
			}
		}
		for to, letter := range sent {
			if uint(to) >= uint(t.Size) {
				return nil, fmt.Errorf("rank %d writes to rank %d, but the ranks are 0 to %d", from, to, t.Size-1)
			}
			boxes[to][from] = letter
		}
	}
	for to := 1; to < t.Size; to++ {
		t.linkTo(to).send(mailFrame, boxes[to])
	}
	return boxes[Leader], nil
}
