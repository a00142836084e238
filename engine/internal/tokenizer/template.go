package tokenizer

// #cgo LDFLAGS: -ltemplates
// #include "templates.h"
import "C"

import (
	"errors"
	"runtime"
	"strings"
	"unsafe"
)

// Templates that print the date get this one, as from templates/src/date.rs, so that a prompt is the same every day.
const pinnedDate = "26 Jul 2024"

// Turn is one message of a conversation.
type Turn struct{ Role, Content string }

// Template is a chat template, safe for concurrent use. It gives the text that transformers gives, or an error.
type Template struct {
	compiled  *C.template
	variables string
}

// NewTemplate compiles a template. Tokens has the special tokens by their variables' names, such as bos_token.
func NewTemplate(source string, tokens map[string]string) (*Template, error) {
	t := &Template{variables: pair("date_string", pinnedDate)}
	for name, token := range tokens {
		t.variables += pair(name, token)
	}
	var compiled *C.template
	if _, err := take(C.template_compile(lend(source), &compiled)); err != nil { //nolint:gocritic // in code that cgo writes
		return nil, err
	}
	t.compiled = compiled
	runtime.AddCleanup(t, func(compiled *C.template) { C.template_free(compiled) }, compiled)
	return t, nil
}

// Render writes out the turns, and the opening of the reply.
func (t *Template) Render(turns []Turn, thinking bool) (string, error) {
	defer runtime.KeepAlive(t)
	var pairs strings.Builder
	for _, turn := range turns {
		pairs.WriteString(pair(turn.Role, turn.Content))
	}
	return take(C.template_render(t.compiled, lend(t.variables), lend(pairs.String()), C.bool(thinking)))
}

func pair(first, second string) string { return first + "\xff" + second + "\xff" }

func lend(text string) C.text {
	return C.text{data: (*C.char)(unsafe.Pointer(unsafe.StringData(text))), length: C.size_t(len(text))}
}

func take(answer C.answer) (string, error) {
	defer C.template_free_answer(answer)
	text := C.GoStringN(answer.text.data, C.int(answer.text.length))
	if answer.failed {
		return "", errors.New(strings.Join(strings.Fields(text), " "))
	}
	return text, nil
}
