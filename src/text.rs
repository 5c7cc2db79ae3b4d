//! Formats names and counts for people to read.

use std::ffi::OsStr;

/// Escapes the control characters of a name, so that it cannot steer a terminal or forge a line.
pub fn escaped(name: impl AsRef<OsStr>) -> String {
    let mut name = name.as_ref().to_string_lossy();
    // Windows puts a prefix before a resolved path, which people neither know nor need.
    if cfg!(windows) && name.starts_with(r"\\?\") {
        name = name.replacen(r"\\?\UNC\", r"\\", 1).replacen(r"\\?\", "", 1).into();
    }
    let mut text = String::new();
    for c in name.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders_text {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

/// Returns a count with its noun, as in "1 pixel" and "2 pixels".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_escaped_and_letters_are_not() {
        assert_eq!(super::escaped("é\x1b[2J\n"), "é\\u{1b}[2J\\n");
    }
}
