package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxRedirects = 10

// client speaks to the hub about one model.
type client struct {
	name, endpoint, token string
	// patience is how long to wait for a file's description, and stall for the next bytes of a download.
	patience, stall time.Duration
}

type remoteFile struct {
	url, commit string
	// checksum is a SHA-256 for a large file, and Git's SHA-1 for a small one.
	checksum string
	size     int64
}

// passing marks a failure that another try may not meet.
type passing struct {
	error
	// wait is how long the server asked to be left alone.
	wait time.Duration
}

func (p passing) Unwrap() error { return p.error }

// A request is given up after this many tries in a row that bring it no further.
const maxTries = 5

// pause is the wait for a lock, and the first of the doubling waits between tries.
var pause = 500 * time.Millisecond

// longestWait is the hub's window for rate limits, and a little more.
const longestWait = 310 * time.Second

// beforeRetry waits after so many tries, or gives back the failure if another try is of no use.
func beforeRetry(ctx context.Context, err error, tries int) error {
	failure, again := errors.AsType[passing](err)
	if !again || tries >= maxTries || failure.wait > longestWait {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(max(failure.wait, pause<<(tries-1))):
		return nil
	}
}

var rateLimitReset = regexp.MustCompile(`\br=0; *t=(\d+)`)

func askedWait(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if match := rateLimitReset.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		text = match[1]
	}
	wait, _ := time.ParseDuration(text + "s") // without one, the doubling waits serve
	return wait
}

// insist is describe, tried again while that may help.
func (c *client) insist(ctx context.Context, revision, name string) (remoteFile, error) {
	for tries := 1; ; tries++ {
		file, err := c.describe(ctx, revision, name)
		if err == nil {
			return file, nil
		}
		// With no network at all, the user should hear so soon.
		if _, unreachable := errors.AsType[*net.OpError](err); unreachable && tries > 1 {
			return file, err
		}
		if err := beforeRetry(ctx, err, tries); err != nil {
			return file, err
		}
	}
}

// describe asks about a file. With fs.ErrNotExist, the commit is still set if the hub gave one.
func (c *client) describe(ctx context.Context, revision, name string) (remoteFile, error) {
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	file := remoteFile{url: fmt.Sprintf("%s/%s/resolve/%s/%s",
		c.endpoint, c.name, url.PathEscape(revision), (&url.URL{Path: name}).EscapedPath())}
	response, err := c.request(ctx, http.MethodHead, file.url, 0)
	if err != nil {
		return file, err
	}
	defer response.Body.Close()
	header := response.Header
	if commit := header.Get("X-Repo-Commit"); commitPattern.MatchString(commit) {
		file.commit = commit
	}
	if err := c.refusal(response); err != nil {
		return file, err
	}
	file.checksum = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), "W/"), `"`)
	file.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if err != nil || file.size < 0 || file.commit == "" || !checksumPattern.MatchString(file.checksum) {
		return file, fmt.Errorf("%s gave no commit, checksum or size for %s; check HF_ENDPOINT and any proxy", response.Request.URL.Host, name)
	}
	return file, nil
}

func (c *client) request(ctx context.Context, method, address string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT is not an address: %w", err)
	}
	request.Header.Set("User-Agent", "beastdb")
	request.Header.Set("Accept-Encoding", "identity") // sizes and ranges then count the file's own bytes
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := (&http.Client{CheckRedirect: redirect}).Do(request)
	// The error's own address may be a signed link.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, passing{error: fmt.Errorf("%s cannot be reached: %w", request.URL.Host, failure.Err)}
	}
	return response, err
}

func redirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	// The hub describes a large file in the redirect itself.
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse
	}
	// net/http would still send the token to a subdomain or another port.
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

// refusal says what an error status means for the user.
func (c *client) refusal(response *http.Response) error {
	status, code, host := response.StatusCode, response.Header.Get("X-Error-Code"), response.Request.URL.Host
	switch {
	case status < http.StatusBadRequest:
		return nil
	case code == "GatedRepo":
		return fmt.Errorf("the model is gated: accept its terms at https://huggingface.co/%s, then set HF_TOKEN to a token of that account", c.name)
	case code == "RevisionNotFound":
		return fmt.Errorf("%s has no such revision", host)
	case code == "RepoNotFound" || status == http.StatusUnauthorized:
		return fmt.Errorf("%s has no such model, or it is private: check the name and HF_TOKEN", host)
	case status == http.StatusNotFound:
		return fmt.Errorf("%s does not have it: %w", host, fs.ErrNotExist)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return passing{fmt.Errorf("%s answered with status %d; try again later", host, status), askedWait(response.Header)}
	}
	return fmt.Errorf("%s refused with status %d: check the name, HF_TOKEN and any proxy", host, status)
}
