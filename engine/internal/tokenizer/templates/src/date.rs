//! strftime_now, on the first second of 26 July 2024, so that a prompt is the same every day.

use minijinja::Error;

use crate::refusal;

pub fn format(format: &str) -> Result<String, Error> {
    let (mut text, mut characters) = (String::new(), format.chars());
    while let Some(c) = characters.next() {
        if c != '%' {
            text.push(c);
            continue;
        }
        let mut code = String::from_iter(characters.next());
        if code == "-" {
            code.extend(characters.next());
        }
        text += field(&code).ok_or_else(|| refusal(format!("the date code %{code} is not supported")))?;
    }
    Ok(text)
}

fn field(code: &str) -> Option<&'static str> {
    Some(match code {
        "Y" => "2024",
        "y" => "24",
        "m" => "07",
        "-m" => "7",
        "b" | "h" => "Jul",
        "B" => "July",
        "d" | "-d" | "e" => "26",
        "j" => "208",
        "a" => "Fri",
        "A" => "Friday",
        "H" | "M" | "S" => "00",
        "-H" => "0",
        "I" | "-I" => "12",
        "p" => "AM",
        "F" => "2024-07-26",
        "D" | "x" => "07/26/24",
        "T" | "X" => "00:00:00",
        "R" => "00:00",
        "z" | "Z" => "",
        "%" => "%",
        _ => return None,
    })
}
