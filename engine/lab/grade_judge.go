package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/grade/judge"
	"beastdb/engine/lab/internal/sheet"
	"beastdb/kernels"
	"beastdb/kernels/device"
)

// withJudge makes the grader that the options name, and frees it after use.
func (job *gradingJob) withJudge(ctx context.Context, kind, name string, use func(judge.Judge) error) error {
	options := job.options
	hosted := kind == "anthropic" || kind == "openai" && name != ""
	switch {
	case !hosted && kind != "rules" && (kind != "local" || name == ""):
		return fmt.Errorf("--grader must be rules:FILE, anthropic:MODEL, openai:MODEL or local:MODEL, not %q", options.Grader)
	case !hosted && (options.BaseURL != "" || options.NoJSONSchema):
		return errors.New("--base-url and --no-json-schema are for anthropic and openai graders")
	case kind != "openai" && options.UseMaxTokens:
		return errors.New("--use-max-tokens is for openai graders")
	case options.Calibrate != "" && options.Rubric != "":
		return errors.New("--calibrate uses the stored grader's rubric, and takes no --rubric")
	case kind == "rules" && options.Rubric != "":
		return errors.New("--rubric is for model graders")
	case kind == "rules":
		name = cmp.Or(name, "default")
		builtIn, _ := grade.BuiltInRules(name)
		rules, err := parseFile(name, builtIn, grade.ParseRules)
		if err != nil {
			return err
		}
		return use(judge.Scorer{Rules: rules})
	}
	rubric, err := judge.ParseRubric([]byte(cmp.Or(job.older.Rubric, string(judge.DefaultRubric))))
	if options.Rubric != "" {
		rubric, err = parseFile(options.Rubric, nil, judge.ParseRubric)
	}
	if err != nil {
		return err
	}
	if !hosted {
		return job.withLocalJudge(ctx, options.Device, name, rubric, use)
	}
	server, err := options.hostedServer(strings.ToUpper(kind), name)
	if err != nil {
		return err
	}
	server.Notify = func(text string) { job.tell.note("%s", text) }
	if kind == "anthropic" {
		return use(judge.NewAnthropic(server, rubric))
	}
	return use(judge.NewOpenAI(server, rubric))
}

// parseFile falls back on the built-in text, if there is one, where there is no such file.
func parseFile[T any](path string, builtIn []byte, parse func([]byte) (*T, error)) (parsed *T, err error) {
	text, err := sheet.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) && builtIn != nil {
		text, err = builtIn, nil
	}
	if err == nil {
		parsed, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

func (o GradeOptions) hostedServer(variablePrefix, model string) (judge.Server, error) {
	server := judge.Server{
		Model: model, Key: strings.TrimSpace(os.Getenv(variablePrefix + "_API_KEY")), BaseURL: cmp.Or(o.BaseURL, os.Getenv(variablePrefix+"_BASE_URL")),
		Concurrency: *cmp.Or(o.Concurrency, new(DefaultConcurrency)), MaxRequests: *cmp.Or(o.MaxRequests, new(DefaultMaxRequests)),
		AnswerTokens: *cmp.Or(o.AnswerTokens, new(DefaultAnswerTokens)), NoJSONSchema: o.NoJSONSchema, UseMaxTokens: o.UseMaxTokens,
	}
	address, err := url.Parse(server.BaseURL)
	switch {
	case server.Concurrency < 1 || server.MaxRequests < 1 || server.AnswerTokens < 1:
		return server, errors.New("--concurrency, --max-requests and --answer-tokens must be at least 1")
	case server.BaseURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return server, errors.New("the base URL must look like http://localhost:8000/v1")
	case server.Key == "" && server.BaseURL == "" && !o.DryRun:
		return server, fmt.Errorf("set %s_API_KEY, or use --grader local:MODEL, which needs no key", variablePrefix)
	}
	return server, nil
}

func (l *Lab) withLocalJudge(ctx context.Context, choice device.Choice, model string, rubric *judge.Rubric, use func(judge.Judge) error) error {
	if err := choice.Check(); err != nil {
		return err
	}
	checkpoint, id, err := l.openModel(ctx, model, &choice)
	if err != nil {
		return err
	}
	defer checkpoint.Close()
	var backend kernels.Backend
	err = use(judge.NewLocal(checkpoint, id, rubric, func(ctx context.Context, options engine.Options) (_ judge.Runner, err error) {
		if backend, err = l.openDevice(choice); err != nil {
			return nil, err
		}
		return engine.Load(ctx, checkpoint, backend, options)
	}))
	if backend != nil {
		err = errors.Join(err, backend.Close())
	}
	return err
}
