//! Where minijinja and Python's jinja2 would give different text, this gives Python's, or an error.

use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{from_args, Enumerator, Object, ObjectRepr, Rest, ValueKind, ValueOrKwargs};
use minijinja::{escape_formatter, filters, AutoEscape, Environment, Error, State, Value};
use minijinja_contrib::pycompat;

use crate::{date, json, refusal};

/// Far more steps than a published template takes. It stops one that would run for ever.
const FUEL: u64 = 20_000_000;

pub fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_unknown_method_callback(method);
    environment.set_formatter(|out, state, value| escape_formatter(out, state, printable(value)?));

    environment.add_function("raise_exception", |message: String| Err::<Value, _>(refusal(message)));
    environment.add_function("strftime_now", date::format);
    environment.add_filter("tojson", json::dumps);
    environment.add_filter("trim", |text: &Value, characters: Option<&str>| strip(&text.to_string(), "strip", characters));
    environment.add_filter("string", |value: &Value| printable(value).map(Value::to_string));
    environment.add_filter("indent", indent);
    environment.add_test("iterable", |value: &Value| is_generator(value) || is_sequence(value));
    environment.add_test("sequence", is_sequence);
    for (name, listed) in [
        ("map", Value::from_function(filters::map)),
        ("reject", Value::from_function(filters::reject)),
        ("rejectattr", Value::from_function(filters::rejectattr)),
        ("reverse", Value::from_function(filters::reverse)),
        ("select", Value::from_function(filters::select)),
        ("selectattr", Value::from_function(filters::selectattr)),
        ("unique", Value::from_function(filters::unique)),
    ] {
        environment.add_filter(name, move |state: &mut State, args: Rest<ValueOrKwargs>| -> Result<Value, Error> {
            let items = listed.call(state, &args.into_values())?;
            if items.kind() == ValueKind::String {
                return Ok(items);
            }
            Ok(Value::from_object(Generator(Mutex::new(Some(items.try_iter()?.collect())))))
        });
    }
    // jinja2 lacks these, or has them otherwise: there, text that is added to a safe string is escaped.
    for name in ["bool", "chain", "e", "escape", "lines", "pprint", "safe", "split", "zip"] {
        environment.remove_filter(name);
    }
    environment.remove_global("debug");
    Ok(environment)
}

/// In Python, a generator is true even if it is empty, and has no length. It is spent after one use.
#[derive(Debug)]
struct Generator(Mutex<Option<Vec<Value>>>);

impl Object for Generator {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.0.lock().unwrap().take().map_or(Enumerator::NonEnumerable, Enumerator::Values)
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        None
    }
}

fn is_generator(value: &Value) -> bool {
    value.downcast_object_ref::<Generator>().is_some()
}

fn is_sequence(value: &Value) -> bool {
    !value.is_none() && !is_generator(value) && value.try_iter().is_ok()
}

/// Refuses a value that Python prints in a form of its own.
pub fn printable(value: &Value) -> Result<&Value, Error> {
    printable_within(value, json::DEEPEST)
}

fn printable_within(value: &Value, depth: usize) -> Result<&Value, Error> {
    let has_exponent = |number: f64| number != 0.0 && !(1e-4..1e16).contains(&number.abs());
    match value.kind() {
        _ if depth == 0 => Err(refusal("a value is nested too deeply to print")),
        ValueKind::Iterable | ValueKind::Plain => Err(refusal("printing an iterator or a function is not supported")),
        ValueKind::Number if !value.is_integer() && f64::try_from(value.clone()).is_ok_and(has_exponent) => {
            Err(refusal("printing a very large or very small fraction is not supported"))
        }
        ValueKind::Seq | ValueKind::Map => {
            for item in value.try_iter()? {
                let item = if value.kind() == ValueKind::Map { value.get_item(&item)? } else { item };
                if printable_within(&item, depth - 1)?.is_undefined() {
                    return Err(refusal("printing a list or a mapping that holds an undefined value is not supported"));
                }
            }
            Ok(value)
        }
        _ => Ok(value),
    }
}

/// Python also counts the four separators of ASCII as space.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

fn strip(text: &str, method: &str, characters: Option<&str>) -> String {
    let stripped = |c| characters.map_or(is_space(c), |set| set.contains(c));
    match method {
        "lstrip" => text.trim_start_matches(stripped),
        "rstrip" => text.trim_end_matches(stripped),
        _ => text.trim_matches(stripped),
    }
    .to_string()
}

fn indent(text: &str, width: Option<u8>) -> Result<String, Error> {
    if text.contains(['\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}']) {
        return Err(refusal("indent is not supported on a text with such line breaks"));
    }
    let margin = " ".repeat(width.unwrap_or(4).into());
    let lines = text.split('\n').enumerate().map(|(i, line)| if i == 0 || line.is_empty() { line.to_string() } else { margin.clone() + line });
    Ok(lines.collect::<Vec<_>>().join("\n"))
}

fn method(state: &mut State, value: &Value, name: &str, args: &[Value]) -> Result<Value, Error> {
    let text = value.as_str().unwrap_or_default();
    let plain = || text.chars().all(|c| c == '\n' || c == '\t' || (' '..='~').contains(&c));
    let agrees = match name {
        "strip" | "lstrip" | "rstrip" if value.kind() == ValueKind::String => {
            let (characters,) = from_args(args)?;
            return Ok(strip(text, name, characters).into());
        }
        "title" => text.chars().all(|c| c == ' ' || c.is_ascii_alphabetic()),
        "split" => args.first().is_some_and(|by| !by.is_none()) || text.chars().all(|c| is_space(c) == c.is_whitespace()),
        "splitlines" | "isspace" | "isdigit" | "isnumeric" | "isalnum" | "isalpha" => plain(),
        _ => true,
    };
    if !agrees {
        return Err(refusal(format!("{name}() is not supported on a text with such characters")));
    }
    pycompat::unknown_method_callback(state, value, name, args)
}
