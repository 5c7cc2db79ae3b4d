//! Gives an error the form that it has in JSON.

use serde::Serialize;

use crate::error::Error;
use crate::text::escaped;

/// Something that is wrong, with the path that it is about if there is one.
#[derive(Serialize)]
pub struct Problem {
    pub path: Option<String>,
    pub message: String,
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let path = error.path().map(escaped);
        let message = error.to_string();
        let prefix = path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
        let message = message.strip_prefix(&prefix).unwrap_or(&message).to_owned();
        Self { path, message }
    }
}
