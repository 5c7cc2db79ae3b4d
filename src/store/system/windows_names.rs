//! Knows the names that Windows gives no file.

use std::ffi::OsStr;

/// Says why a name would not make an ordinary file of that name, if it would not.
pub fn why_name_is_refused(name: &OsStr) -> Option<&'static str> {
    let name = name.to_string_lossy();
    if name.chars().any(|c| c < ' ' || r#"/\:*?"<>|"#.contains(c)) {
        Some(r#"Windows allows no control character in a name, and none of /\:*?"<>|"#)
    } else if name.ends_with(['.', ' ']) {
        Some("Windows allows no dot or space at the end of a name")
    } else if is_device(&name) {
        Some("Windows keeps that name for a device")
    } else {
        None
    }
}

/// Returns whether a name is a device's, which it stays in any letter case and with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    if let Some(port) = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        return port.chars().count() == 1 && "0123456789¹²³".contains(port);
    }
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
}

#[cfg(test)]
mod tests {
    use super::why_name_is_refused;

    #[test]
    fn devices_streams_and_names_that_windows_would_change_are_refused() {
        let devices = ["CON", "nul.png", "Aux .tar.gz", "COM1", "lpt²", "CONOUT$"];
        let others = ["C:", "a:stream", r"a\b", "a?", "a\n", "a.", "a ", ".."];
        for name in devices.into_iter().chain(others) {
            assert!(why_name_is_refused(name.as_ref()).is_some(), "{name}");
        }
    }

    #[test]
    fn names_that_only_resemble_those_are_allowed() {
        for name in ["tBMP", "CONS", "COM", "COM12", "1000-CON.png", ".relicfs", "é a.MHK"] {
            assert_eq!(why_name_is_refused(name.as_ref()), None, "{name}");
        }
    }
}
