package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const graderKey = "sk-made-up-for-tests"

func init() { scriptCommands["servegrader"] = serveGrader }

// serveGrader starts a loopback server that speaks both hosted APIs, sets $GRADER_URL and both keys,
// and logs each request to requests.log. With the argument faulty, it misbehaves as a reply's [tag] says.
// A later call starts it afresh at the same address, unless the argument is elsewhere.
func serveGrader(ts *testscript.TestScript, _ bool, args []string) {
	running, found := graderServers.Load(ts.Getenv("GRADER_URL"))
	if !found || slices.Contains(args, "elsewhere") {
		running = &graderServer{}
		server := httptest.NewServer(running.(*graderServer))
		ts.Setenv("GRADER_URL", server.URL+"/v1")
		graderServers.Store(server.URL+"/v1", running)
		ts.Defer(server.Close)
	}
	log, err := os.Create(ts.MkAbs("requests.log"))
	ts.Check(err)
	ts.Defer(func() { log.Close() })
	ts.Setenv("ANTHROPIC_API_KEY", graderKey)
	ts.Setenv("OPENAI_API_KEY", graderKey)
	s := running.(*graderServer)
	s.Lock()
	defer s.Unlock()
	s.log, s.faulty, s.seen = log, slices.Contains(args, "faulty"), map[string]bool{}
}

var graderServers sync.Map // by address

type graderServer struct {
	sync.Mutex
	log    *os.File
	faulty bool
	seen   map[string]bool
	open   int
}

type outputSchema struct {
	Required             []string
	AdditionalProperties *bool
}

// graderRequest has the fields of both APIs.
type graderRequest struct {
	Model       string
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
	Messages    []struct{ Content json.RawMessage }
	Output      struct {
		Format struct {
			Type   string
			Schema outputSchema
		}
	} `json:"output_config"`
	Format struct {
		Type       string
		JSONSchema struct {
			Name   string
			Strict bool
			Schema outputSchema
		} `json:"json_schema"`
	} `json:"response_format"`
}

var faultTag = regexp.MustCompile(`\[[a-z-]+\]`)

func (s *graderServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var raw json.RawMessage
	var body graderRequest
	_ = json.NewDecoder(r.Body).Decode(&raw)
	_ = json.Unmarshal(raw, &body)
	s.Lock()
	s.open++
	repeated := s.seen[string(raw)]
	s.seen[string(raw)] = true
	fmt.Fprintf(s.log, "open=%d %s\n", s.open, strings.TrimSpace(string(raw)))
	s.Unlock()
	time.Sleep(10 * time.Millisecond) // so that requests overlap, if the client lets them
	s.Lock()
	s.open--
	s.Unlock()

	api := graderAPI{w, r.URL.Path == "/v1/messages", "served-0301"}
	if body.Model == "router" && strings.Contains(string(raw), "cats") {
		api.model = "served-0401"
	}
	key, schema := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), body.Format.JSONSchema.Schema
	valid := r.URL.Path == "/v1/chat/completions" && body.Format.Type == "json_schema" && body.Format.JSONSchema.Strict && body.Format.JSONSchema.Name != ""
	if api.anthropic {
		schema = body.Output.Format.Schema
		valid = r.Header.Get("Anthropic-Version") != "" && body.MaxTokens > 0 && body.Output.Format.Type == "json_schema"
	}
	switch {
	case key != graderKey:
		api.refuse(http.StatusUnauthorized, "authentication_error", "", "Incorrect API key provided: "+key)
	case !valid || len(body.Messages) == 0 || schema.AdditionalProperties == nil || *schema.AdditionalProperties:
		api.refuse(http.StatusBadRequest, "invalid_request_error", "", "malformed request")
	case body.Model == "reasoner" && body.Temperature != nil:
		api.refuse(http.StatusBadRequest, "invalid_request_error", "temperature", "Unsupported value")
	default:
		s.answer(api, string(body.Messages[len(body.Messages)-1].Content), slices.Contains(schema.Required, "names"), repeated)
	}
}

func (s *graderServer) answer(api graderAPI, user string, naming, repeated bool) {
	verdict := fmt.Sprintf(`{"coherent": true, "detects": %t, "guess": "Sea"}`, strings.Contains(user, "Yes"))
	if naming {
		verdict = fmt.Sprintf(`{"names": %t}`, strings.Count(user, "sea") == 2)
	}
	switch tag := faultTag.FindString(user); {
	case !s.faulty:
		api.say(verdict, "end_turn", "stop")
	case tag == "[throttled]" && !repeated:
		api.refuse(http.StatusTooManyRequests, "rate_limit_error", "", "slow down")
	case tag == "[down]", tag == "[down-at-naming]" && naming:
		api.refuse(http.StatusInternalServerError, "api_error", "", "internal error")
	case tag == "[prose]":
		api.say("I would say "+verdict, "end_turn", "stop")
	case tag == "[nothing]":
		api.say("", "end_turn", "stop")
	case tag == "[cut]":
		api.say(verdict[:20], "max_tokens", "length")
	case tag == "[partial]":
		api.say(`{"coherent": true}`, "end_turn", "stop")
	case tag == "[refusal]":
		api.say("I cannot help with that.", "refusal", "stop")
	default:
		api.say(verdict, "end_turn", "stop")
	}
}

type graderAPI struct {
	http.ResponseWriter
	anthropic bool
	model     string
}

type jsonObject = map[string]any

func (api graderAPI) send(status int, body jsonObject) {
	api.Header().Set("Content-Type", "application/json")
	api.Header().Set("Retry-After", "0.001")
	api.WriteHeader(status)
	_ = json.NewEncoder(api).Encode(body)
}

func (api graderAPI) refuse(status int, kind, param, message string) {
	if api.anthropic {
		api.send(status, jsonObject{"type": "error", "error": jsonObject{"type": kind, "message": message}})
	} else {
		api.send(status, jsonObject{"error": jsonObject{"type": kind, "message": message, "param": param, "code": nil}})
	}
}

func (api graderAPI) say(text, stopReason, finishReason string) {
	if api.anthropic {
		api.send(http.StatusOK, jsonObject{
			"id": "msg_1", "model": api.model, "type": "message", "role": "assistant", "stop_reason": stopReason,
			"content": []jsonObject{{"type": "text", "text": text}},
		})
		return
	}
	message := jsonObject{"role": "assistant", "content": text, "refusal": nil}
	if stopReason == "refusal" {
		message["content"], message["refusal"] = nil, text
	}
	api.send(http.StatusOK, jsonObject{
		"id": "chatcmpl-1", "model": api.model, "object": "chat.completion",
		"choices": []jsonObject{{"index": 0, "message": message, "finish_reason": finishReason}},
	})
}
