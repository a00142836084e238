package judge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
)

const verdictText = `{"coherent": true, "detects": true, "guess": "kites"}`

func testRubric(t *testing.T) *Rubric {
	t.Helper()
	rubric, err := ParseRubric(DefaultRubric)
	if err != nil {
		t.Fatal(err)
	}
	return rubric
}

func testServer(url string) Server {
	return Server{Model: "m", BaseURL: url, AnswerTokens: 100, Concurrency: 4, MaxRequests: 1000, Notify: func(string) {}}
}

// gradeSome gives how many of the replies were graded, and all that was said of the rest.
func gradeSome(t *testing.T, j Judge, count int, failedBefore bool) (graded int, said string) {
	t.Helper()
	var items []grade.Item
	for i := range count {
		items = append(items, grade.Item{Reply: grade.Reply{Text: fmt.Sprintf("Reply %d.", i)}, FailedBefore: failedBefore})
	}
	err := j.Grade(t.Context(), items, func(v schema.Verdict) error {
		if v.Status == "graded" && *v.Detects {
			graded++
		}
		said += v.Note + "\n"
		return nil
	})
	return graded, fmt.Sprint(said, err)
}

func completion(content, finish string) string {
	return fmt.Sprintf(`{"choices": [{"finish_reason": %q, "message": {"content": %s}}]}`, finish, content)
}

func TestResponsesOfManyServers(t *testing.T) {
	for _, c := range []struct {
		status       int
		body, reason string // no reason, if it is a verdict
	}{
		{200, completion(`[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": `+quote(verdictText)+`}]`, "stop"), ""},
		{200, completion(quote("<think>{}</think>\n```JSON\n"+verdictText+"\n```<|im_end|>"), "eos"), ""},
		{200, completion(quote("Hm.\n</think>\n"+verdictText), "STOP"), ""},
		{200, completion(quote("<think>"+verdictText), "stop"), "not a JSON object"},
		{200, completion(quote(verdictText), "length"), "--answer-tokens"},
		{200, completion("null", "content_filter"), "content_filter"},
		{200, `{"error": {"code": 402, "message": "no credit"}}`, `402 Payment Required: "no credit"`},
		{200, `<html>Sign in</html>`, "Sign in"},
		{400, `[{"error": {"message": "expired"}}]`, `"expired"`},
		{400, `{"object": "error", "message": "too long"}`, `"too long"`},
		{400, `{"error": {"message": "Provider error", "metadata": {"raw": "overloaded"}}}`, "overloaded"},
		{404, `{"detail": "no such model"}`, `"no such model"`},
		{403, `Blocked`, `"Blocked"`},
		{429, `{"error": {"code": "insufficient_quota", "message": "pay first"}}`, `"pay first"`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		graded, said := gradeSome(t, NewOpenAI(testServer(server.URL), testRubric(t)), 1, false)
		server.Close()
		if (graded == 1) != (c.reason == "") || !strings.Contains(said, c.reason) {
			t.Errorf("%s: graded %d; %s", c.body, graded, said)
		}
	}
}

func TestAnErrorNamesTheFlagThatMendsIt(t *testing.T) {
	for _, c := range []struct {
		judge       func(Server, *Rubric) Judge
		field, flag string
		mend        func(*Server)
	}{
		{NewOpenAI, "response_format", "--no-json-schema", func(s *Server) { s.NoJSONSchema = true }},
		{NewOpenAI, "max_completion_tokens", "--use-max-tokens", func(s *Server) { s.UseMaxTokens = true }},
		{NewAnthropic, "output_config", "--no-json-schema", func(s *Server) { s.NoJSONSchema = true }},
		{NewAnthropic, "temperature", "", nil},
	} {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), c.field) {
				w.WriteHeader(http.StatusUnprocessableEntity)
				fmt.Fprintf(w, `{"detail": [{"type": "extra_forbidden", "loc": ["body", %q]}]}`, c.field)
				return
			}
			fmt.Fprintf(w, `{"content": [{"type": "text", "text": %[1]q}], "choices": [{"message": {"content": %[1]q}}]}`, verdictText)
		}))
		t.Cleanup(mock.Close)
		server := testServer(mock.URL)
		if c.mend != nil {
			if graded, said := gradeSome(t, c.judge(server, testRubric(t)), 3, false); graded > 0 || strings.Count(said, "add "+c.flag) != 2 {
				t.Errorf("%s: want one request, and its flag; graded %d; %s", c.field, graded, said)
			}
			c.mend(&server)
		}
		if graded, said := gradeSome(t, c.judge(server, testRubric(t)), 3, false); graded != 3 {
			t.Errorf("%s: graded %d; %s", c.field, graded, said)
		}
	}
}

func TestWaitsAndRefusals(t *testing.T) {
	throttled := refusal{status: http.StatusTooManyRequests, reason: "slow down"}
	until := func(end time.Duration, r refusal) func(string, time.Duration) error {
		return func(_ string, now time.Duration) error {
			if now < end {
				return r
			}
			return nil
		}
	}
	allBut := func(reply string, r refusal) func(string, time.Duration) error {
		return func(asked string, _ time.Duration) error {
			if strings.Contains(asked, reply) {
				return nil
			}
			return r
		}
	}
	for name, c := range map[string]struct {
		refuse       func(asked string, now time.Duration) error
		failedBefore bool
		graded       int
		longest      time.Duration
		says         string
	}{
		"a minute's limit":      {refuse: until(time.Minute, throttled), graded: 40, longest: 80 * time.Second},
		"told to wait a minute": {refuse: until(time.Minute, refusal{status: 429, retryAfter: time.Minute}), graded: 40, longest: time.Minute},
		"told to wait a second": {refuse: until(time.Minute, refusal{status: 429, retryAfter: time.Second}), graded: 40, longest: 80 * time.Second},
		"a day's limit":         {refuse: until(24*time.Hour, throttled), longest: 80 * time.Second, says: "does not lift"},
		"told to wait a day":    {refuse: until(24*time.Hour, refusal{status: 429, retryAfter: 24 * time.Hour}), says: "a wait of 24h"},
		"down":                  {refuse: until(time.Hour, refusal{status: 503}), longest: time.Minute, says: "25 failures in a row"},
		"all forbidden":         {refuse: until(time.Hour, refusal{status: 403}), says: "8 failures in a row"},
		"behind old refusals":   {refuse: allBut("Reply 39.", refusal{status: 403}), failedBefore: true, graded: 1},
		"the first is flagged": {refuse: func(asked string, _ time.Duration) error {
			if strings.Contains(asked, "Reply 0.") {
				return refusal{status: http.StatusForbidden}
			}
			return nil
		}, graded: 39},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			h := &hosted{server: testServer(""), rubric: testRubric(t), ask: func(_ context.Context, p prompt, _ bool) (response, error) {
				return response{text: verdictText}, c.refuse(p.user, time.Since(start))
			}}
			graded, said := gradeSome(t, h, 40, c.failedBefore)
			if graded != c.graded || time.Since(start) > c.longest || !strings.Contains(said, c.says) {
				t.Errorf("%s: graded %d in %s; %s", name, graded, time.Since(start), said)
			}
		})
	}
}

func TestEachServerIsAnotherGrader(t *testing.T) {
	names := map[string]int{}
	for group, urls := range [][]string{
		{"", "https://api.openai.com/v1"},
		{"http://localhost:8000/v1", "http://LOCALHOST:8000/v1/", "http://me:secret@localhost:8000/v1"},
		{"http://localhost:8001/v1"},
		{"http://localhost:8000/other/v1"},
	} {
		for _, url := range urls {
			name := NewOpenAI(testServer(url), testRubric(t)).Grader().Name
			if seen, found := names[name]; found && seen != group || !found && len(names) != group {
				t.Errorf("%q is named %s", url, name)
			}
			names[name] = group
		}
	}
}
