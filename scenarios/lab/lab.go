// Package lab is the live lab: a page on which a user changes a lesson or a scenario, and sees the answer at once.
//
// It keeps no state. The page's address holds all of it, and each request sends it whole.
package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

//go:embed assets
var assets embed.FS

// Config says what a lab offers.
type Config struct {
	Catalog *scenarios.Catalog
	// Folder holds the only files that it reads. If it is empty, it reads none.
	Folder string
	// Port is that on the loopback address. Zero takes a free one.
	Port uint16
	// Timeout limits the work for one request.
	Timeout time.Duration
	// Version goes into the pages that it saves.
	Version string
}

// Limits on requests.
const (
	maxRequest  = 1 << 20
	maxHeader   = 16 << 10
	maxAtOnce   = 4
	maxTransfer = 30 * time.Second
)

// Lab listens on the loopback address.
type Lab struct {
	config   Config
	listener net.Listener
	folder   folder
	token    string
	page     *template.Template
	// working has an entry for each request that is being answered.
	working chan struct{}
}

// Listen opens a lab, which answers once Serve is called.
func Listen(config Config) (l *Lab, err error) {
	l = &Lab{config: config, token: rand.Text(), working: make(chan struct{}, maxAtOnce)}
	if l.page, err = report.Templates().ParseFS(assets, "assets/lab.*"); err != nil {
		return nil, err
	}
	if l.folder, err = openFolder(config.Folder); err != nil {
		return nil, &scenarios.InputError{Err: err}
	}
	if l.listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", config.Port)); err != nil {
		l.folder.close()
		return nil, err
	}
	return l, nil
}

// URL opens the lab. It holds the token that every request needs.
func (l *Lab) URL() string {
	return (&url.URL{Scheme: "http", Host: l.listener.Addr().String(), Path: "/", RawQuery: "token=" + l.token}).String()
}

// Serve answers until the context ends, and then closes the lab.
func (l *Lab) Serve(ctx context.Context) error {
	defer l.folder.close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", l.servePage)
	routes.HandleFunc("POST /ask", l.serveAnswer)
	server := &http.Server{
		Handler: l.guard(routes), MaxHeaderBytes: maxHeader, ReadTimeout: maxTransfer, WriteTimeout: l.config.Timeout + maxTransfer,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(l.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard keeps out other users of the machine, who lack the token, and other sites in the user's browser,
// which name their own host or origin.
func (l *Lab) guard(next http.Handler) http.Handler {
	port := strconv.Itoa(l.listener.Addr().(*net.TCPAddr).Port)
	hosts := []string{"127.0.0.1:" + port, "localhost:" + port}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		origin := r.Header.Get("Origin")
		switch {
		case !slices.Contains(hosts, r.Host):
			http.Error(w, "The lab answers only as "+hosts[0]+" or "+hosts[1]+".", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The lab answers only its own page.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(l.token)) != 1:
			http.Error(w, "Open the URL that fabricsim serve printed, whose token is new at each start. What follows # in an older one still works after it.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (l *Lab) servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	var page bytes.Buffer
	data := struct {
		Nonce string
		Views []view
	}{nonce, views()}
	if err := l.page.ExecuteTemplate(&page, "lab.html", data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-"+nonce+"'; img-src data:; connect-src 'self'; "+
		"form-action 'none'; base-uri 'none'; frame-ancestors 'none'")
	_, _ = page.WriteTo(w) // A browser that has left needs no page.
}
