//! Text for people to read.

use std::ffi::OsStr;

/// A name with its control characters escaped, so that it cannot steer a terminal or forge a line.
pub fn plain(name: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for c in name.as_ref().to_string_lossy().chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders_text {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

/// "1 pixel", "2 pixels".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_escaped_and_letters_are_not() {
        assert_eq!(super::plain("é\x1b[2J\n"), "é\\u{1b}[2J\\n");
    }
}
