//! Puts the JSON parser's errors into words for someone who edits a file by hand.

use crate::error::Error;
use crate::text::escaped;

/// Each row has some of the parser's words, and ours for them.
const REWORDINGS: [(&str, &str); 20] = [
    ("EOF while parsing a list", "the file ends inside a list"),
    ("EOF while parsing an object", "the file ends inside an object"),
    ("EOF while parsing a string", "the file ends inside a string"),
    ("EOF while parsing a value", "the file ends where a value should be"),
    ("expected ident", "expected a value; text needs double quotes"),
    ("expected value", "expected a value, such as a number or text in double quotes"),
    ("key must be a string", "a field's name needs double quotes"),
    ("trailing comma", "the last entry has a comma after it"),
    ("trailing characters", "something follows the end of the JSON"),
    (
        "control character (\\u0000-\\u001F) found while parsing a string",
        "a string has a line break or a tab",
    ),
    ("unknown variant", "unknown value"),
    ("invalid type: map", "found an object"),
    ("invalid type: sequence", "found a list"),
    ("invalid type: floating point", "found the number"),
    ("invalid type:", "found"),
    ("invalid value: floating point", "invalid value: number"),
    ("expected a sequence", "expected a list"),
    ("expected a map", "expected an object"),
    ("expected a boolean", "expected true or false"),
    ("expected usize", "expected a whole number"),
];

/// Rewords a parser's error so that it starts with the line and the field.
pub fn explain(error: &serde_json::Error, field: &str) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    // A key that could not be read is given as `?`.
    let location = match (error.line(), field.trim_end_matches(".?")) {
        (0, _) => String::new(),
        (line, "." | "?") => format!("line {line}: "),
        (line, field) => format!("line {line}, field {field}: "),
    };
    Error::invalid(escaped(location + &reworded(cause)))
}

fn reworded(cause: &str) -> String {
    if cause.starts_with("data did not match any variant") {
        return "a field is missing, or has the wrong kind of value".to_owned();
    }
    let mut cause = cause.to_owned();
    for (theirs, ours) in REWORDINGS {
        cause = cause.replace(theirs, ours);
    }
    // What is expected may be given as the name of a type in our source.
    let Some((found, expected)) = cause.rsplit_once(", expected ") else { return cause };
    let expected = match expected.split(' ').next().unwrap_or_default() {
        "struct" | "internally" => "an object",
        "enum" | "variant" => "a name in double quotes",
        "tuple" => "a list",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" => "a whole number that is not negative",
        "i16" | "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}
