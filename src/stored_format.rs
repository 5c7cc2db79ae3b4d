//! Checks the `format` number that every stored file of ours carries.

use serde::Deserialize;

use crate::error::{Error, Result};

#[derive(Deserialize)]
struct Versioned {
    format: f64,
}

/// Fails if a JSON object has a `format` that this release does not know.
///
/// Call it before parsing the object, since a later format may have other fields. Anything that has
/// no such number passes here, because the caller's own parser says best what is wrong with it.
pub fn check(json: &[u8], latest: u64) -> Result<()> {
    let (text, ..) = encoding_rs::UTF_8.decode(json);
    let Ok(Versioned { format }) = serde_json::from_str(&text) else { return Ok(()) };
    if format < 1.0 {
        return Err(Error::invalid(format_args!(
            "it has format {format}, and formats count from 1"
        )));
    }
    if format > latest as f64 {
        let cause = format!("it has format {format}, and this relicfs reads up to format {latest}");
        return Err(Error::unsupported(cause).advise("get a newer relicfs"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_is_refused_by_name_whatever_its_other_fields_are() {
        let error = check(b"\xef\xbb\xbf{\"new\": [], \"format\": 3}", 2).unwrap_err();
        assert!(error.to_string().starts_with("it has format 3, "), "{error}");
    }

    #[test]
    fn formats_from_one_to_the_latest_pass() {
        assert!(check(br#"{"format": 0}"#, 2).is_err());
        assert!(check(br#"{"format": 1}"#, 2).is_ok());
        assert!(check(br#"{"format": 2.0}"#, 2).is_ok());
    }
}
