package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

// view is one tab of the lab.
type view struct {
	Name, Title string
	// pose reads the controls, and gives the work that answers them.
	pose func(*form) work
}

type work func(ctx context.Context, options scenarios.Options) (*answer, error)

func views() []view {
	return []view{
		{"collectives", "Collectives", poseCollectives}, {"multicast", "Multicast", poseMulticast},
		{"schedule", "Own schedule", poseSchedule}, {"what-if", "What-if", poseWhatIf},
	}
}

// answer is a view, with the ways to have it again outside the lab.
type answer struct {
	report.Page
	document *scenarios.Document
	command  []string
	// line is that of the editor's text at which something is wrong, or zero.
	line int
}

// message is a line of JSON in a response. The first has the controls, any others but the last the progress,
// and the last the answer, the saved page or an error.
type message struct {
	Controls []*control `json:"controls,omitempty"`
	Progress *progress  `json:"progress,omitempty"`
	*report.Parts
	Scenario string        `json:"scenario,omitempty"`
	Command  string        `json:"command,omitempty"`
	Files    []report.File `json:"files,omitempty"`
	Page     string        `json:"page,omitempty"`
	Error    string        `json:"error,omitempty"`
	Line     int           `json:"line,omitempty"`
}

type progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

func (l *Lab) serveAnswer(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	if err := r.ParseForm(); err != nil {
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			http.Error(w, "The request is over the limit of 1MiB.", http.StatusRequestEntityTooLarge)
		} else {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(m message) {
		// Writing fails only if the page has left, which ends the context too.
		_ = json.NewEncoder(w).Encode(m)
		_ = http.NewResponseController(w).Flush()
	}
	ctx, stop := context.WithTimeoutCause(r.Context(), l.config.Timeout,
		fmt.Errorf("it takes over the limit of %v; run it as a command, or start the lab with a longer --timeout", l.config.Timeout))
	defer stop()
	send(l.ask(ctx, r.PostForm, r.URL.Query().Has("page"), send))
}

// ask gives the last message, and sends those before it.
func (l *Lab) ask(ctx context.Context, state url.Values, asPage bool, send func(message)) message {
	all := views()
	chosen := slices.IndexFunc(all, func(v view) bool { return v.Name == cmp.Or(state.Get("view"), all[0].Name) })
	if chosen < 0 {
		return message{Error: fmt.Sprintf("there is no view %q", state.Get("view"))}
	}
	f := &form{state: state, catalog: l.config.Catalog, folder: l.folder}
	do := all[chosen].pose(f)
	send(message{Controls: f.controls})
	if err := f.check(); err != nil {
		return failure(err)
	}
	var done, total atomic.Int64
	options := scenarios.Options{Catalog: l.config.Catalog, Progress: func(more, of int) {
		if more == 0 {
			done.Store(0)
		}
		done.Add(int64(more))
		total.Store(int64(of))
	}}
	last := make(chan message, 1)
	// Some steps cannot be interrupted, so the work may outlast its request. It keeps its place until it ends.
	go func() {
		select {
		case l.working <- struct{}{}:
			defer func() { <-l.working }()
			defer func() {
				if fault := recover(); fault != nil { // As the server would for a handler.
					last <- message{Error: fmt.Sprint("internal error: ", fault)}
				}
			}()
			a, err := do(ctx, options)
			last <- l.present(a, err, state, asPage)
		case <-ctx.Done():
		}
	}()
	const progressEvery = 150 * time.Millisecond
	for tick := time.Tick(progressEvery); ; {
		select {
		case m := <-last:
			if ctx.Err() == nil {
				return m
			}
		case <-tick:
			send(message{Progress: &progress{done.Load(), total.Load()}})
		case <-ctx.Done():
			return failure(context.Cause(ctx))
		}
	}
}

func failure(err error) message {
	m := message{Error: err.Error()}
	if syntax, isSyntax := errors.AsType[*goal.SyntaxError](err); isSyntax {
		m.Line = syntax.Line
	}
	return m
}

func (l *Lab) present(a *answer, err error, state url.Values, asPage bool) (m message) {
	if err != nil {
		return failure(err)
	}
	a.Version = l.config.Version
	if a.Scenario, err = a.document.YAML(); err != nil {
		return failure(err)
	}
	if asPage {
		var page strings.Builder
		a.Place = placeIn(state).Encode()
		if err := a.Write(&page); err != nil {
			return failure(err)
		}
		return message{Page: page.String()}
	}
	parts, err := a.Parts()
	if err != nil {
		return failure(err)
	}
	command, err := quoted(a.command)
	if err != nil {
		return failure(err)
	}
	return message{Parts: &parts, Scenario: a.Scenario, Command: command, Files: a.Files, Line: a.line}
}

// playerKeys are those of the address that the player keeps.
var playerKeys = []string{"round", "time"}

func placeIn(state url.Values) url.Values {
	place := url.Values{}
	for _, key := range playerKeys {
		if state.Has(key) {
			place.Set(key, state.Get(key))
		}
	}
	return place
}

// illustrated adds the report's figures.
func illustrated(ctx context.Context, options scenarios.Options, a *answer) (_ *answer, err error) {
	if a.Report.Figures != nil {
		a.Figures, err = a.Report.Figures(report.Source{Context: ctx, Document: a.document, Options: options})
	}
	return a, err
}
