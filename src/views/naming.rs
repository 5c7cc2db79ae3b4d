//! Holds the rules for names that the formats share.

const LONGEST_NAME: usize = 64;

/// Returns a form of a stored name that is safe in any path.
pub fn sanitize_name(bytes: &[u8]) -> String {
    let mut name = String::new();
    for &byte in bytes.iter().take(LONGEST_NAME) {
        name.push(if byte.is_ascii_alphanumeric() || byte == b'-' { byte.into() } else { '_' });
    }
    name
}

/// Returns the number that a name starts with.
pub fn leading_number(name: &str) -> Option<usize> {
    name.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
