//! Converts between text and the bytes that a game stores for it.

use std::fmt;
use std::str::FromStr;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, ensure};

/// The character encoding of a game's text. The default is Mac OS Roman.
///
/// It is parsed from a label of the WHATWG Encoding Standard:
///
/// ```
/// let mut options = relicfs::Options::default();
/// options.encoding = "windows-1250".parse()?;
/// # Ok::<(), relicfs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TextEncoding(&'static Encoding);

impl TextEncoding {
    pub(crate) const MAC_ROMAN: Self = Self(&encoding_rs::MACINTOSH_INIT);

    /// Returns the text of stored bytes, with U+FFFD for those that mean nothing in this encoding.
    pub(crate) fn decode(self, bytes: &[u8]) -> String {
        self.0.decode_without_bom_handling(bytes).0.into_owned()
    }

    /// Returns the bytes to store for a text. Accents are composed first, since some systems type
    /// a letter and its accent as two characters.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>> {
        ensure!(!text.contains('\0'), invalid, "\\u0000 would end the text early; remove it");
        ensure!(
            !text.contains(char::REPLACEMENT_CHARACTER),
            invalid,
            "U+FFFD stands for bytes that could not be read as text; save the file as UTF-8, and \
             give the game's --encoding if it is not {self}"
        );
        let composed: String = text.nfc().collect();
        for c in composed.chars() {
            let (_, _, is_missing) = self.0.encode(c.encode_utf8(&mut [0; 4]));
            ensure!(
                !is_missing,
                invalid,
                "{c:?} (U+{:04X}) is not in the encoding {self}; replace it, or give the game's \
                 encoding with --encoding, such as windows-1250 for Polish",
                u32::from(c)
            );
        }
        Ok(self.0.encode(&composed).0.into_owned())
    }
}

impl Default for TextEncoding {
    fn default() -> Self {
        Self::MAC_ROMAN
    }
}

impl FromStr for TextEncoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        let problem = match Encoding::for_label_no_replacement(label.as_bytes()) {
            Some(encoding) if encoding.output_encoding() == encoding => return Ok(Self(encoding)),
            Some(_) => "UTF-16 has zero bytes, which end a game's strings",
            None => "no encoding has this label",
        };
        Err(Error::invalid(problem)
            .advise("give one such as macintosh, windows-1252, windows-1250, euc-kr or shift_jis"))
    }
}

impl fmt::Display for TextEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl From<TextEncoding> for String {
    fn from(encoding: TextEncoding) -> Self {
        encoding.to_string()
    }
}

impl TryFrom<String> for TextEncoding {
    type Error = Error;

    fn try_from(label: String) -> Result<Self> {
        label.parse()
    }
}
