package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
)

const (
	defaultClaude  = "claude-haiku-4-5"
	retries        = 3
	requestTimeout = 3 * time.Minute
	// answerLimit leaves room for a model that reasons before it answers.
	answerLimit = 2048
)

// NewAnthropic grades through the Messages API.
func NewAnthropic(server Server, rubric *Rubric) Judge {
	server.Model = cmp.Or(server.Model, defaultClaude)
	options := []anthropicoption.RequestOption{
		anthropicoption.WithEnvironmentProduction(), anthropicoption.WithAPIKey(server.Key),
		anthropicoption.WithMaxRetries(retries), anthropicoption.WithRequestTimeout(requestTimeout),
	}
	if server.BaseURL != "" { // the client adds /v1 itself
		options = append(options, anthropicoption.WithBaseURL(strings.TrimSuffix(strings.TrimRight(server.BaseURL, "/"), "/v1")))
	}
	messages := anthropic.NewMessageService(options...)
	return &hosted{server, rubric, rubric.grader("anthropic:"+server.Model, ""), func(ctx context.Context, p prompt) (string, error) {
		message, err := messages.New(ctx, anthropic.MessageNewParams{
			Model: server.Model, MaxTokens: answerLimit,
			System:       []anthropic.TextBlockParam{{Text: p.system}},
			Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(p.user))},
			OutputConfig: anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: p.schema()}},
		})
		if refusal, is := errors.AsType[*anthropic.Error](err); is {
			return "", statusError{refusal.StatusCode, cmp.Or(refusal.Message, refusal.RawJSON())}
		} else if err != nil || message == nil {
			return "", cmp.Or(err, errNoAnswer)
		}
		text := ""
		for _, block := range message.Content {
			text += block.Text
		}
		return text, finished(string(message.StopReason), "end_turn")
	}}
}

// NewOpenAI grades through Chat Completions, which most servers of open models also offer.
func NewOpenAI(server Server, rubric *Rubric) Judge {
	options := []openaioption.RequestOption{
		openaioption.WithEnvironmentProduction(), openaioption.WithMaxRetries(retries), openaioption.WithRequestTimeout(requestTimeout),
	}
	if server.Key != "" {
		options = append(options, openaioption.WithAPIKey(server.Key))
	}
	if server.BaseURL != "" {
		options = append(options, openaioption.WithBaseURL(server.BaseURL))
	}
	completions := openai.NewChatCompletionService(options...)
	var fixedTemperature atomic.Bool // reasoning models refuse any but their own
	var ask asker
	ask = func(ctx context.Context, p prompt) (string, error) {
		params := openai.ChatCompletionNewParams{
			Model: server.Model, MaxCompletionTokens: openai.Int(answerLimit),
			Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(p.system), openai.UserMessage(p.user)},
			ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &shared.ResponseFormatJSONSchemaParam{
				JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "verdict", Strict: openai.Bool(true), Schema: p.schema()},
			}},
		}
		if !fixedTemperature.Load() {
			params.Temperature = openai.Float(0)
		}
		completion, err := completions.New(ctx, params)
		if refusal, is := errors.AsType[*openai.Error](err); is {
			if refusal.StatusCode == http.StatusBadRequest && refusal.Param == "temperature" && params.Temperature.Valid() {
				fixedTemperature.Store(true)
				return ask(ctx, p)
			}
			return "", statusError{refusal.StatusCode, cmp.Or(refusal.Message, refusal.RawJSON())}
		} else if err != nil || completion == nil || len(completion.Choices) == 0 {
			return "", cmp.Or(err, errNoAnswer)
		}
		choice := completion.Choices[0]
		if choice.Message.Refusal != "" {
			return choice.Message.Refusal, finished("refusal", "stop")
		}
		return choice.Message.Content, finished(choice.FinishReason, "stop")
	}
	return &hosted{server, rubric, rubric.grader("openai:"+server.Model, ""), ask}
}

var errNoAnswer = errors.New("the server's response holds no answer")

func finished(reason, normal string) error {
	if reason == normal || reason == "" {
		return nil
	}
	return fmt.Errorf("the answer ended with %.40q", reason)
}
