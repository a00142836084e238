// What templates/src/lib.rs exports.
#include <stdbool.h>
#include <stddef.h>

typedef struct template template;

// A list of pairs is one text, in which the byte 0xff, which UTF-8 never has, ends each half.
typedef struct {
  const char *data;
  size_t length;
} text;

// The result, or why there is none. The caller frees it.
typedef struct {
  text text;
  bool failed;
} answer;

answer template_compile(text source, template **compiled);
// Variables are pairs of name and value, and turns of role and content. Any threads may render at once.
answer template_render(const template *compiled, text variables, text turns, bool thinking);
void template_free(template *compiled);
void template_free_answer(answer);
