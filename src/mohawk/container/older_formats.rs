//! Recognises the containers that came before `MHWK`, so that an error can say what they are.
//!
//! See "Files that are only named" in docs/formats.md.

/// Describes a file of `len` bytes that starts with `head`, if it is an older container.
pub fn older_container(head: &[u8], len: u64) -> Option<&'static str> {
    let (&first_field, rest) = head.split_first_chunk()?;
    let directory_len = u16::from_le_bytes(*rest.first_chunk()?);
    let directory_end = u64::from(u32::from_le_bytes(first_field)) + u64::from(directory_len);
    match first_field {
        [0, 0, 0, 6] => Some("an early Living Books archive for the Macintosh"),
        [6, 0, 0, 0] => Some("an early Living Books archive for Windows"),
        _ if directory_end == len => Some("an archive of Carmen Sandiego Deluxe for DOS"),
        _ => None,
    }
}
