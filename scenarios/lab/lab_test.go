package lab_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lab"
)

// visitor uses a lab that lasts as long as its test.
type visitor struct {
	testing.TB
	url *url.URL
}

func visit(t testing.TB, config lab.Config) visitor {
	config.Catalog = cmp.Or(config.Catalog, scenarios.StandardCatalog())
	config.Timeout = cmp.Or(config.Timeout, time.Minute)
	l, err := lab.Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- l.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	address, _ := url.Parse(l.URL())
	return visitor{t, address}
}

func (v visitor) request(ctx context.Context, state string) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, v.url.JoinPath("ask").String(), strings.NewReader(state))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (v visitor) send(r *http.Request) *http.Response {
	v.Helper()
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		v.Fatal(err)
	}
	v.Cleanup(func() { response.Body.Close() })
	return response
}

// reply is all lines of a response, laid over each other.
type reply struct {
	Controls []struct {
		Name    string
		Options []struct{ Value string }
	}
	Opening, Details, Scenario, Command, Error string
	Line                                       int
	Show                                       struct{ Panels []panel }
}

type panel struct {
	Marks []struct{ Share float64 }
	Boxes []struct {
		Part  string
		Ranks []int
	}
	Routes  [][][3]int
	Outages []struct{ At float64 }
	Clock   *struct {
		Length  float64
		Changes [][4]float64
		Flights []struct {
			Start, End  float64
			Rank, Route int
		}
	}
}

// ask takes keys and values in turn.
func (v visitor) ask(state ...string) (r reply) {
	v.Helper()
	values := url.Values{}
	for i := 0; i < len(state); i += 2 {
		values.Set(state[i], state[i+1])
	}
	for decoder := json.NewDecoder(v.send(v.request(v.Context(), values.Encode())).Body); decoder.More(); {
		if err := decoder.Decode(&r); err != nil {
			v.Fatal(err)
		}
	}
	return r
}

func (r reply) options(control string) (values []string) {
	for _, c := range r.Controls {
		for _, o := range c.Options {
			if c.Name == control {
				values = append(values, o.Value)
			}
		}
	}
	return values
}

func TestOnlyItsOwnPageWithTheTokenIsAnswered(t *testing.T) {
	v := visit(t, lab.Config{})
	if v.url.Hostname() != "127.0.0.1" || v.url.RawQuery == visit(t, lab.Config{}).url.RawQuery {
		t.Errorf("the URL is %v", v.url)
	}
	for name, c := range map[string]struct {
		change func(*http.Request)
		status int
	}{
		"as it is":           {func(*http.Request) {}, http.StatusOK},
		"its own origin":     {func(r *http.Request) { r.Header.Set("Origin", "http://"+v.url.Host) }, http.StatusOK},
		"as localhost":       {func(r *http.Request) { r.Host = "localhost:" + v.url.Port() }, http.StatusOK},
		"no token":           {func(r *http.Request) { r.URL.RawQuery = "" }, http.StatusForbidden},
		"part of the token":  {func(r *http.Request) { r.URL.RawQuery = r.URL.RawQuery[:12] }, http.StatusForbidden},
		"another host":       {func(r *http.Request) { r.Host = "lab.example:" + v.url.Port() }, http.StatusForbidden},
		"another origin":     {func(r *http.Request) { r.Header.Set("Origin", "http://lab.example") }, http.StatusForbidden},
		"another local port": {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }, http.StatusForbidden},
		"a file's origin":    {func(r *http.Request) { r.Header.Set("Origin", "null") }, http.StatusForbidden},
		"another path":       {func(r *http.Request) { r.URL.Path = "/assets/cluster.yaml" }, http.StatusNotFound},
	} {
		page, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, v.url.String(), nil)
		for _, r := range []*http.Request{page, v.request(t.Context(), "ranks=2")} {
			c.change(r)
			if status := v.send(r).StatusCode; status != c.status {
				t.Errorf("%s, %s: the status is %d; want %d", name, r.Method, status, c.status)
			}
		}
	}
	if status := v.send(v.request(t.Context(), "text="+strings.Repeat("a", 1<<20))).StatusCode; status != http.StatusRequestEntityTooLarge {
		t.Errorf("a request of over 1MiB has the status %d", status)
	}
}

// endless has 100,000 trials of a second or so.
const endless = "{fabric: {fat_tree: {radix: 32, hosts: 512}}, job: {operation: alltoall, algorithm: linear, placement: random}, trials: 100000}"

func TestLongWorkReportsProgressAndEndsWithItsRequest(t *testing.T) {
	v := visit(t, lab.Config{})
	// There are places for four at once, so the last request is answered only if the others have left theirs.
	for range 4 {
		ctx, cancel := context.WithCancel(t.Context())
		lines := bufio.NewReader(v.send(v.request(ctx, "view=what-if&text="+url.QueryEscape(endless))).Body)
		_, _ = lines.ReadString('\n')
		if second, err := lines.ReadString('\n'); !strings.Contains(second, `"progress"`) {
			t.Errorf("the second line is %q, %v", second, err)
		}
		cancel()
		_, _ = io.Copy(io.Discard, lines)
	}
	if r := v.ask(); r.Error != "" {
		t.Error(r.Error)
	}
	if r := visit(t, lab.Config{Timeout: 50 * time.Millisecond}).ask("view", "what-if", "text", endless); !strings.Contains(r.Error, "over the limit of 50ms") {
		t.Errorf("the error is %q", r.Error)
	}
}

func BenchmarkAnswer(b *testing.B) {
	v := visit(b, lab.Config{})
	for _, state := range []string{
		"ranks=8", "ranks=16", "ranks=32", "ranks=64", "ranks=128",
		"view=multicast", "view=multicast&tree=64+hosts&later=h40", "view=schedule", "view=what-if&taper=2:1",
	} {
		b.Run(state, func(b *testing.B) {
			for b.Loop() {
				if _, err := io.Copy(io.Discard, v.send(v.request(b.Context(), state)).Body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
