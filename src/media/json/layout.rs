//! Formats the JSON that is served, with one cel, command or row of colours on each line.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

/// The number of numbers or colours on each line of a long list.
const ITEMS_PER_ROW: usize = 8;
/// The most numbers of a list, or fields of an object, that stay on one line.
const MAX_INLINE_ITEMS: usize = 24;

/// Returns the text of a JSON file that holds `value`.
pub fn render(value: &impl Serialize) -> Vec<u8> {
    let value = serde_json::to_value(value).expect("records have only string keys");
    let mut text = String::new();
    put_multiline(&mut text, &value, 0);
    text.push('\n');
    text.into_bytes()
}

fn fits_a_line(value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            items.len() <= MAX_INLINE_ITEMS && items.iter().all(Value::is_number)
        }
        Value::Object(fields) => {
            fields.len() <= MAX_INLINE_ITEMS
                && fields.values().all(|field| !field.is_object() && fits_a_line(field))
        }
        _ => true,
    }
}

/// Returns the items of an array, or the fields of an object with their keys.
fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (Some(&**key), field)).collect(),
        _ => Vec::new(),
    }
}

/// Writes a value after its key, if it has one. It takes one line if it fits on one.
fn put_member(out: &mut String, key: Option<&str>, value: &Value, depth: usize) {
    if let Some(key) = key {
        write!(out, "{}: ", Value::from(key)).expect("a string takes every write");
    }
    match value {
        Value::Array(_) | Value::Object(_) if fits_a_line(value) => {
            out.push(if value.is_array() { '[' } else { '{' });
            put_row(out, &members(value), depth);
            out.push(if value.is_array() { ']' } else { '}' });
        }
        Value::Array(_) | Value::Object(_) => put_multiline(out, value, depth),
        scalar => write!(out, "{scalar}").expect("a string takes every write"),
    }
}

/// Writes members side by side, with commas between them.
fn put_row(out: &mut String, row: &[(Option<&str>, &Value)], depth: usize) {
    for (n, (key, value)) in row.iter().enumerate() {
        if n > 0 {
            out.push_str(", ");
        }
        put_member(out, *key, value, depth);
    }
}

/// Writes an array or an object with its members on indented lines.
fn put_multiline(out: &mut String, value: &Value, depth: usize) {
    let is_short =
        |item: &Value| item.is_number() || item.as_str().is_some_and(|text| text.starts_with('#'));
    let in_rows = value.as_array().is_some_and(|items| items.iter().all(is_short));
    out.push(if value.is_array() { '[' } else { '{' });
    for (n, row) in members(value).chunks(if in_rows { ITEMS_PER_ROW } else { 1 }).enumerate() {
        out.push_str(if n > 0 { ",\n" } else { "\n" });
        out.push_str(&"  ".repeat(depth + 1));
        put_row(out, row, depth + 1);
    }
    out.push('\n');
    out.push_str(&"  ".repeat(depth));
    out.push(if value.is_array() { ']' } else { '}' });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn cels_take_a_line_each_and_colours_go_in_rows() {
        let value = json!({"cels": [{"x": 1, "y": 2}], "none": [], "colors": vec!["#0"; 9]});
        let expected = r##"{
  "cels": [
    {"x": 1, "y": 2}
  ],
  "none": [],
  "colors": [
    "#0", "#0", "#0", "#0", "#0", "#0", "#0", "#0",
    "#0"
  ]
}
"##;
        assert_eq!(String::from_utf8(super::render(&value)).unwrap(), expected);
    }
}
