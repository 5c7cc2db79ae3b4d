//! The layout of served JSON: one cel, command or row of colours a line.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

const ROW: usize = 8;
const LONGEST_INLINE_LIST: usize = 24;

pub fn render(value: &impl Serialize) -> Vec<u8> {
    let value = serde_json::to_value(value).expect("records have only string keys");
    let mut text = String::new();
    put_spread(&mut text, &value, 0);
    text.push('\n');
    text.into_bytes()
}

fn fits_a_line(value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            items.len() <= LONGEST_INLINE_LIST && items.iter().all(Value::is_number)
        }
        Value::Object(fields) => {
            fields.values().all(|field| !field.is_object() && fits_a_line(field))
        }
        _ => true,
    }
}

fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (Some(&**key), field)).collect(),
        _ => Vec::new(),
    }
}

fn put(out: &mut String, key: Option<&str>, value: &Value, depth: usize) {
    if let Some(key) = key {
        let _ = write!(out, "{}: ", Value::from(key));
    }
    match value {
        Value::Array(_) | Value::Object(_) if fits_a_line(value) => {
            out.push(if value.is_array() { '[' } else { '{' });
            put_row(out, &members(value), depth);
            out.push(if value.is_array() { ']' } else { '}' });
        }
        Value::Array(_) | Value::Object(_) => put_spread(out, value, depth),
        scalar => drop(write!(out, "{scalar}")),
    }
}

fn put_row(out: &mut String, row: &[(Option<&str>, &Value)], depth: usize) {
    for (n, (key, value)) in row.iter().enumerate() {
        out.push_str(if n > 0 { ", " } else { "" });
        put(out, *key, value, depth);
    }
}

fn put_spread(out: &mut String, value: &Value, depth: usize) {
    let is_short =
        |item: &Value| item.is_number() || item.as_str().is_some_and(|s| s.starts_with('#'));
    let in_rows = value.as_array().is_some_and(|items| items.iter().all(is_short));
    out.push(if value.is_array() { '[' } else { '{' });
    for (n, row) in members(value).chunks(if in_rows { ROW } else { 1 }).enumerate() {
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
