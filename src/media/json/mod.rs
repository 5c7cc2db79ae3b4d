//! Reads and writes JSON for people to edit. It is laid out to diff well, and errors say where the
//! mistake is and what is allowed.

mod fields;
mod layout;
mod wording;

use std::fmt::Display;

use serde::de::DeserializeOwned;

pub use fields::{Color, Int, List, parsed_text};
pub use layout::render;
use wording::explain;

use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::{limits, stored_format};

/// Parses a saved file. A byte order mark is allowed.
pub fn parse<T: DeserializeOwned>(file: &Blob) -> Result<T> {
    limits::check_bytes("the JSON", file.len(), limits::SAVED_TEXT_BYTES)?;
    let bytes = file.bytes()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = without_zero_fractions(&text);
    let mut parser = serde_json::Deserializer::from_str(&text);
    let value = serde_path_to_error::deserialize(&mut parser)
        .map_err(|error| explain(error.inner(), &error.path().to_string()))?;
    parser.end().map_err(|error| explain(&error, "."))?;
    Ok(value)
}

/// Parses one of our own files, which has a `format` number. `latest` is the one that we write.
pub fn parse_stored<T: DeserializeOwned>(file: &Blob, latest: u64) -> Result<T> {
    limits::check_bytes("the JSON", file.len(), limits::SAVED_TEXT_BYTES)?;
    stored_format::check(&file.bytes()?, latest)?;
    parse(file)
}

/// Turns each `1.0` into `1`, since many programs write every number with a fraction.
fn without_zero_fractions(json: &str) -> String {
    let mut plain = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut is_escaped = false;
    let mut rest = json;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        if character == '.' && !is_in_string && rest.starts_with('0') {
            let after = rest.trim_start_matches('0');
            if !after.starts_with(|next: char| next.is_ascii_digit() || next == '.') {
                rest = after;
                continue;
            }
        }
        if character == '"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = character == '\\' && !is_escaped;
        plain.push(character);
    }
    plain
}

/// Makes the error for a field that parsed, but that contradicts another field.
pub fn field_error(file: &Blob, field: &str, problem: impl Display) -> Error {
    let key = format!("\"{}\"", field.rsplit('.').next().unwrap_or(field));
    match line_with(file, &key) {
        Ok(line) => Error::invalid(format!("line {}, field {field}: {problem}", line.unwrap_or(1))),
        Err(error) => error,
    }
}

/// Makes the error for a string that parsed, but cannot be stored. The line is left out if the file
/// spells the string with escapes of its own.
pub fn string_error(file: &Blob, field: &str, string: &str, problem: Error) -> Error {
    let quoted = serde_json::Value::from(string).to_string();
    match line_with(file, &quoted) {
        Ok(Some(line)) => problem.within(format_args!("line {line}, field {field}")),
        Ok(None) => problem.within(format_args!("field {field}")),
        Err(error) => error,
    }
}

/// Returns the number of the first line that contains `wanted`, counted from 1.
fn line_with(file: &Blob, wanted: &str) -> Result<Option<usize>> {
    let bytes = file.bytes()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.lines().position(|line| line.contains(wanted)).map(|index| index + 1))
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        sizes: List<Int<0, 9>, 2>,
        color: Color,
    }

    fn parsed(text: &str) -> Result<Sample> {
        parse(&text.as_bytes().to_vec().into())
    }

    #[test]
    fn spelling_does_not_change_the_meaning() {
        let clean = parsed(r##"{"sizes": [1], "color": "#0aff00"}"##).unwrap();
        let messy =
            parsed("\u{feff}{\r\n\"color\": \"#0AFF00\",\r\n\"sizes\": [1.0]}\r\n").unwrap();
        assert_eq!(clean, messy);
    }

    #[test]
    fn a_whole_number_may_have_a_fraction_of_zero() {
        let text = r#"[1.0, 20.000, 1.05, "1.0 \"2.0\\", 3.0]"#;
        let found: (u8, u64, f64, String, u16) = parse(&text.as_bytes().to_vec().into()).unwrap();
        assert_eq!(found, (1, 20, 1.05, r#"1.0 "2.0\"#.to_owned(), 3));
    }

    #[test]
    fn errors_have_none_of_the_parsers_own_words() {
        let message = |text| parsed(text).unwrap_err().to_string();
        assert_eq!(message("{"), "line 1: the file ends inside an object");
        assert_eq!(message("7"), "line 1: found integer `7`, expected an object");
        let error = parse::<u8>(&b"{}".to_vec().into()).unwrap_err();
        assert!(error.to_string().ends_with("expected a whole number from 0 to 255"), "{error}");
    }

    #[test]
    fn errors_name_the_line_the_field_and_the_range() {
        let message = |text| parsed(text).unwrap_err().to_string();
        assert_eq!(
            message("{\n\"sizes\": [1, 12]}"),
            "line 2, field sizes[1]: invalid value: integer `12`, expected a whole number from 0 to 9"
        );
        assert_eq!(
            message("{\"sizes\": [1, 2, 3]}"),
            "line 1, field sizes: too many entries, expected 0 to 2"
        );
        assert!(message("{\"color\": \"red\"}").contains("#000000 to #ffffff"));
        assert!(message("{\"\\u001b\": 1}").contains("unknown field `\\u{1b}`"));
    }
}
