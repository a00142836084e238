//! transformers' tojson, which is Python's json.dumps. Unlike jinja2's own, it escapes nothing for HTML.

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Error, Value};

use crate::python::printable;
use crate::refusal;

/// A namespace can hold itself.
pub const DEEPEST: usize = 50;

struct Style {
    ascii: bool,
    sorted: bool,
    indent: Option<usize>,
    comma: String,
    colon: String,
}

pub fn dumps(value: &Value, options: Kwargs) -> Result<String, Error> {
    let indent: Option<usize> = options.get("indent")?;
    let (comma, colon) = match options.get::<Option<Vec<String>>>("separators")?.as_deref() {
        Some([comma, colon]) => (comma.clone(), colon.clone()),
        Some(_) => return Err(refusal("tojson takes two separators")),
        None => (if indent.is_some() { "," } else { ", " }.to_string(), ": ".to_string()),
    };
    let flag = |name| options.get::<Option<bool>>(name).map(Option::unwrap_or_default);
    let style = Style { ascii: flag("ensure_ascii")?, sorted: flag("sort_keys")?, indent, comma, colon };
    options.assert_all_used()?;
    style.write(value, 0)
}

impl Style {
    fn write(&self, value: &Value, depth: usize) -> Result<String, Error> {
        if depth > DEEPEST || self.indent > Some(DEEPEST) {
            return Err(refusal("tojson's value is nested or indented too deeply"));
        }
        Ok(match value.kind() {
            ValueKind::None => "null".to_string(),
            ValueKind::Bool => value.is_true().to_string(),
            ValueKind::Number => printable(value)?.to_string(),
            ValueKind::String => self.quote(&value.to_string()),
            ValueKind::Seq | ValueKind::Iterable => {
                let items: Result<_, _> = value.try_iter()?.map(|item| self.write(&item, depth + 1)).collect();
                self.enclose('[', items?, ']', depth)
            }
            ValueKind::Map => {
                let mut keys: Vec<Value> = value.try_iter()?.collect();
                if self.sorted {
                    keys.sort();
                }
                let entries: Result<_, Error> = keys.iter().map(|key| self.entry(key, &value.get_item(key)?, depth + 1)).collect();
                self.enclose('{', entries?, '}', depth)
            }
            kind => return Err(refusal(format!("tojson cannot write a value that is {kind}"))),
        })
    }

    fn entry(&self, key: &Value, value: &Value, depth: usize) -> Result<String, Error> {
        let key = key.as_str().ok_or_else(|| refusal("tojson takes only text as a key"))?;
        Ok(self.quote(key) + &self.colon + &self.write(value, depth)?)
    }

    fn enclose(&self, open: char, items: Vec<String>, close: char, depth: usize) -> String {
        let line = |depth| self.indent.filter(|_| !items.is_empty()).map_or(String::new(), |width| format!("\n{}", " ".repeat(width * depth)));
        format!("{open}{}{}{}{close}", line(depth + 1), items.join(&(self.comma.clone() + &line(depth + 1))), line(depth))
    }

    fn quote(&self, text: &str) -> String {
        let mut quoted = String::from('"');
        for c in text.chars() {
            match "\"\\\n\r\t\x08\x0c".find(c) {
                Some(i) => quoted.extend(['\\', b"\"\\nrtbf"[i] as char]),
                None if c < ' ' || self.ascii && c > '~' => {
                    quoted.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
                }
                None => quoted.push(c),
            }
        }
        quoted + "\""
    }
}
