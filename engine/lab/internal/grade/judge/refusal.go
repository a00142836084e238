package judge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	longestBody   = 16 << 20
	longestReason = 400 // characters
)

// refusal is an error that a server reports.
type refusal struct {
	status     int
	reason     string
	body       string // whole, for the names of fields
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %s: %s", strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status))), excerpt(r.reason))
}

func excerpt(text string) string {
	return fmt.Sprintf("%.*q", longestReason, strings.Join(strings.Fields(text), " "))
}

// objectsTo says whether the server turned down the request's form, and named one of these in doing so.
func (r refusal) objectsTo(fields ...string) bool {
	malformed := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity
	return malformed && slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(r.body), field) })
}

// isThrottled leaves out OpenAI's 429 for an account with no credit, which no wait mends.
func isThrottled(err error) bool {
	r, is := errors.AsType[refusal](err)
	return is && r.status == http.StatusTooManyRequests && !isFatal(err)
}

func isPassing(err error) bool {
	if r, is := errors.AsType[refusal](err); is {
		return r.status >= http.StatusInternalServerError || r.status == http.StatusRequestTimeout || r.status == http.StatusConflict
	}
	_, is := errors.AsType[net.Error](err)
	return is || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isFatal tells the failures that every other request would meet too. A 403 is not one: moderation gives it to a single reply.
func isFatal(err error) bool {
	if r, is := errors.AsType[refusal](err); is {
		everyRequest := []int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusNotFound, http.StatusMethodNotAllowed}
		return slices.Contains(everyRequest, r.status) || strings.Contains(r.body, `"insufficient_quota"`)
	}
	network, is := errors.AsType[*net.OpError](err)
	return is && network.Op == "dial"
}

// readResponse gives the body, less the key, which servers quote in their errors. Some report an error under status 200.
func (s Server) readResponse(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	raw, err := io.ReadAll(io.LimitReader(response.Body, longestBody))
	if err != nil {
		return nil, err
	}
	r := refusal{status: response.StatusCode, body: s.redact(string(raw)), retryAfter: retryAfter(response.Header)}
	var decoded any
	_ = json.Unmarshal([]byte(r.body), &decoded) // what is not JSON is its own reason
	if object, _ := decoded.(map[string]any); r.status < http.StatusMultipleChoices {
		if object["error"] == nil {
			return []byte(r.body), nil
		}
		inner, _ := object["error"].(map[string]any)
		if code, is := inner["code"].(float64); is {
			r.status = int(code)
		}
	}
	r.reason = cmp.Or(reasonIn(decoded), strings.ReplaceAll(r.body, `"`, "'"))
	return nil, r
}

// reasonIn is empty unless the error has a plain message. A gateway's metadata holds that of the provider behind it.
func reasonIn(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case []any:
		if len(value) == 1 {
			return reasonIn(value[0])
		}
	case map[string]any:
		if value["metadata"] == nil {
			return cmp.Or(reasonIn(value["message"]), reasonIn(value["error"]), reasonIn(value["detail"]))
		}
	}
	return ""
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// redact leaves a very short key, which is a placeholder and would match ordinary text.
func (s Server) redact(text string) string {
	if len(s.Key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, s.Key, "[key]")
}
