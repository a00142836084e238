//! Chat templates for package tokenizer: minijinja, set up as transformers sets up jinja2. templates.h is the contract.

mod date;
mod json;
mod python;
mod source;

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::{slice, str};

use minijinja::{context, Environment, Error, ErrorKind, Value};

const NAME: &str = "the template";

#[repr(C)]
pub struct Text {
    data: *const u8,
    length: usize,
}

#[repr(C)]
pub struct Answer {
    text: Text,
    failed: bool,
}

fn refusal(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, reason.into())
}

impl Text {
    unsafe fn bytes(&self) -> &[u8] {
        if self.length == 0 {
            return &[];
        }
        slice::from_raw_parts(self.data, self.length)
    }

    unsafe fn pairs(&self) -> Result<Vec<(&str, &str)>, Error> {
        let parts: Vec<&[u8]> = self.bytes().split(|byte| *byte == 0xff).collect();
        parts.chunks_exact(2).map(|pair| Ok((decode(pair[0])?, decode(pair[1])?))).collect()
    }
}

fn decode(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|_| refusal("the text is not UTF-8"))
}

/// Runs work for Go, into which no panic may unwind.
fn answer(work: impl FnOnce() -> Result<String, Error>) -> Answer {
    let (text, failed) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(text)) => (text, false),
        Ok(Err(error)) => (error.to_string(), true),
        Err(_) => ("the template library panicked".to_string(), true),
    };
    let bytes = Box::leak(text.into_bytes().into_boxed_slice());
    // An empty slice's pointer is 1, at which Go's runtime stops if it meets it on a stack.
    let data = if bytes.is_empty() { std::ptr::null() } else { bytes.as_ptr() };
    Answer { text: Text { data, length: bytes.len() }, failed }
}

#[no_mangle]
pub unsafe extern "C" fn template_compile(text: Text, compiled: *mut *mut Environment<'static>) -> Answer {
    answer(|| {
        let mut environment = python::environment()?;
        let prepared = source::prepare(decode(text.bytes())?, environment.syntax())?;
        environment.add_template_owned(NAME, prepared)?;
        *compiled = Box::into_raw(Box::new(environment));
        Ok(String::new())
    })
}

#[no_mangle]
pub unsafe extern "C" fn template_render(compiled: *const Environment<'static>, variables: Text, turns: Text, thinking: bool) -> Answer {
    answer(|| {
        let map = |pairs: Vec<(&str, &str)>| Value::from_pairs(pairs);
        let messages: Value = turns.pairs()?.into_iter().map(|(role, content)| map(vec![("role", role), ("content", content)])).collect();
        (*compiled).get_template(NAME)?.render(context! {
            messages, add_generation_prompt => true, enable_thinking => thinking, tools => (), documents => (), ..map(variables.pairs()?)
        })
    })
}

#[no_mangle]
pub unsafe extern "C" fn template_free(compiled: *mut Environment<'static>) {
    drop(Box::from_raw(compiled));
}

#[no_mangle]
pub unsafe extern "C" fn template_free_answer(answer: Answer) {
    if answer.text.length > 0 {
        drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(answer.text.data.cast_mut(), answer.text.length)));
    }
}
