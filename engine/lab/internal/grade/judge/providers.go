package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
)

const (
	defaultClaude  = "claude-haiku-4-5"
	requestTimeout = 3 * time.Minute
)

// Server says where a hosted grader is, what it speaks, and how hard to press it.
type Server struct {
	Model, BaseURL, Key                    string
	NoJSONSchema, UseMaxTokens             bool
	AnswerTokens, Concurrency, MaxRequests int
	// Notify is told why the job waits, from the goroutine that calls Grade.
	Notify func(string)
}

// address tells one server from another. It leaves out credentials, and is empty for the vendor's own.
func (s Server) address(vendor string) string {
	parsed, err := url.Parse(s.BaseURL)
	if err != nil || strings.EqualFold(parsed.Host, vendor) {
		return ""
	}
	return strings.ToLower(parsed.Host) + strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/v1")
}

// response is what either API says of one request.
type response struct {
	text, model, finish string
	ownTemperature      bool // the model refused 0
}

// asker makes one request, at temperature 0 if cold.
type asker func(ctx context.Context, p prompt, cold bool) (response, error)

// exchangeRecorder reads the response in the vendor's client's stead, since other servers depart from its types.
type exchangeRecorder struct {
	server Server
	body   []byte
	err    error
}

func (e *exchangeRecorder) intercept(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	received, err := next(request)
	if err != nil {
		return nil, err
	}
	e.body, e.err = e.server.readResponse(received)
	received.Body = http.NoBody
	return received, nil
}

// decode takes the client's error, which matters only if nothing was received.
func (e *exchangeRecorder) decode(clientErr error, into any) error {
	if e.body == nil {
		return cmp.Or(e.err, clientErr)
	}
	if json.Unmarshal(e.body, into) != nil {
		return e.noAnswer()
	}
	return nil
}

func (e *exchangeRecorder) noAnswer() error {
	return fmt.Errorf("the server's response holds no answer: %s", excerpt(string(e.body)))
}

// content is a string, or a list of parts of which those of type text count.
type content string

func (c *content) UnmarshalJSON(raw []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(raw, &parts) != nil {
		return json.Unmarshal(raw, (*string)(c))
	}
	for _, part := range parts {
		if part.Type == "text" || part.Type == "output_text" {
			*c += content(part.Text)
		}
	}
	return nil
}

// NewAnthropic grades through the Messages API.
func NewAnthropic(server Server, rubric *Rubric) Judge {
	server.Model = cmp.Or(server.Model, defaultClaude)
	options := []anthropicoption.RequestOption{
		anthropicoption.WithEnvironmentProduction(), anthropicoption.WithAPIKey(server.Key),
		anthropicoption.WithMaxRetries(0), anthropicoption.WithRequestTimeout(requestTimeout),
	}
	if server.BaseURL != "" { // the client adds /v1 itself
		options = append(options, anthropicoption.WithBaseURL(strings.TrimSuffix(strings.TrimRight(server.BaseURL, "/"), "/v1")))
	}
	messages := anthropic.NewMessageService(options...)
	ask := func(ctx context.Context, p prompt, cold bool) (response, error) {
		params := anthropic.MessageNewParams{
			Model: server.Model, MaxTokens: int64(server.AnswerTokens),
			System:   []anthropic.TextBlockParam{{Text: p.system}},
			Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(p.user))},
		}
		if !server.NoJSONSchema {
			params.OutputConfig = anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: p.schema()}}
		}
		recorder := &exchangeRecorder{server: server}
		options := []anthropicoption.RequestOption{anthropicoption.WithMiddleware(recorder.intercept)}
		if cold {
			options = append(options, anthropicoption.WithJSONSet("temperature", 0))
		}
		var message struct {
			Model      string
			Content    *content
			StopReason string `json:"stop_reason"`
		}
		_, err := messages.New(ctx, params, options...)
		if err := recorder.decode(err, &message); err != nil || message.Content == nil {
			return response{}, cmp.Or(err, recorder.noAnswer())
		}
		return response{text: string(*message.Content), model: message.Model, finish: message.StopReason}, nil
	}
	return &hosted{server: server, rubric: rubric, grader: rubric.grader("anthropic:"+server.Model, server.address("api.anthropic.com")), ask: ask}
}

// NewOpenAI grades through Chat Completions, which most servers of open models also offer.
func NewOpenAI(server Server, rubric *Rubric) Judge {
	options := []openaioption.RequestOption{
		openaioption.WithEnvironmentProduction(), openaioption.WithMaxRetries(0), openaioption.WithRequestTimeout(requestTimeout),
	}
	if server.Key != "" {
		options = append(options, openaioption.WithAPIKey(server.Key))
	}
	if server.BaseURL != "" {
		options = append(options, openaioption.WithBaseURL(server.BaseURL))
	}
	completions := openai.NewChatCompletionService(options...)
	ask := func(ctx context.Context, p prompt, cold bool) (response, error) {
		var completion struct {
			Model   string
			Choices []struct {
				Message      struct{ Content, Refusal content }
				FinishReason string `json:"finish_reason"`
			}
		}
		recorder := &exchangeRecorder{server: server}
		_, err := completions.New(ctx, server.completionParams(p, cold), openaioption.WithMiddleware(recorder.intercept))
		if err := recorder.decode(err, &completion); err != nil || len(completion.Choices) == 0 {
			return response{}, cmp.Or(err, recorder.noAnswer())
		}
		choice := completion.Choices[0]
		if choice.Message.Refusal != "" {
			choice.Message.Content, choice.FinishReason = choice.Message.Refusal, "refusal"
		}
		return response{text: string(choice.Message.Content), model: completion.Model, finish: choice.FinishReason}, nil
	}
	return &hosted{server: server, rubric: rubric, grader: rubric.grader("openai:"+server.Model, server.address("api.openai.com")), ask: ask}
}

func (s Server) completionParams(p prompt, cold bool) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:    s.Model,
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(p.system), openai.UserMessage(p.user)},
	}
	if s.UseMaxTokens {
		params.MaxTokens = openai.Int(int64(s.AnswerTokens))
	} else {
		params.MaxCompletionTokens = openai.Int(int64(s.AnswerTokens))
	}
	if !s.NoJSONSchema {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "verdict", Strict: openai.Bool(true), Schema: p.schema()},
		}
	}
	if cold {
		params.Temperature = openai.Float(0)
	}
	return params
}
