//! What minijinja would read otherwise than transformers, found by its own lexer.

use std::collections::BTreeSet;

use minijinja::machinery::{tokenize, Token};
use minijinja::syntax::SyntaxConfig;
use minijinja::Error;

use crate::refusal;

const NOT_VARIABLES: [&str; 9] = ["and", "caller", "else", "if", "in", "is", "loop", "not", "or"];

/// Gives a source that minijinja reads as transformers reads this one.
pub fn prepare(source: &str, syntax: &SyntaxConfig) -> Result<String, Error> {
    // minijinja trims the line break that opens such a block.
    if source.contains("endraw") {
        return Err(refusal("a raw block is not supported"));
    }
    let tokens = tokenize(source, false, syntax.clone()).collect::<Result<Vec<_>, _>>()?;
    let names = BTreeSet::from_iter(tokens.iter().filter_map(|(token, _)| match token {
        Token::Ident(name) if !NOT_VARIABLES.contains(name) => Some(*name),
        _ => None,
    }));
    let (mut prepared, mut copied) = (String::new(), 0);
    let (mut tag, mut opens_block, mut branching) = ("", false, Vec::new());
    for (token, span) in tokens {
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        let mut replace = |text: &str| {
            prepared.extend([&source[copied..start], text]);
            copied = end;
        };
        match token {
            Token::Ident(name) if opens_block => {
                tag = name;
                match tag {
                    // These only mark text for training.
                    "generation" | "endgeneration" => replace(&tag.replace("generation", "with")),
                    "if" | "for" => branching.push(tag),
                    "endif" | "endfor" => drop(branching.pop()),
                    // It would not be a scope of its own.
                    "else" if branching.last() == Some(&"for") => return Err(refusal("a loop's else is not supported")),
                    _ => {}
                }
            }
            // A macro sees only the outer variables that minijinja finds in it, and it misses some, as in `outer[1:]`.
            Token::BlockEnd if tag == "macro" || tag == "call" => {
                let all = Vec::from_iter(names.iter().copied()).join(", ");
                replace(&format!("%}}{{% if false %}}{{{{ [{all}] }}}}{{% endif {}", &source[start..end]));
            }
            Token::String(_) => check_escapes(&source[start..end])?,
            _ => {}
        }
        opens_block = matches!(token, Token::BlockStart);
    }
    Ok(prepared + &source[copied..])
}

fn check_escapes(literal: &str) -> Result<(), Error> {
    let mut characters = literal.chars();
    while characters.any(|c| c == '\\') {
        match characters.next() {
            Some(c) if "avUN/\n".contains(c) || !c.is_ascii() => {
                return Err(refusal(format!("a backslash before {c:?} is not supported in a string")));
            }
            _ => {}
        }
    }
    Ok(())
}
