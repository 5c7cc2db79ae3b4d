//! Shows desktop notifications, for users who have no terminal to look at.

use std::process::{Command, Stdio};

/// Returns whether the environment shows any sign of a desktop.
pub fn is_running() -> bool {
    let signs = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"];
    signs.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Shows a notification, if a desktop is running.
pub fn notify(summary: &str, body: &str) {
    if !is_running() {
        return;
    }
    // notify-send reads backslash escapes in the body, and the desktop reads markup.
    let body =
        body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut command = Command::new("notify-send");
    command.args(["--app-name=relicfs", "--icon=dialog-warning", "--", summary, &body]);
    if let Err(error) = command.stdin(Stdio::null()).stderr(Stdio::null()).status() {
        log::info!("no notification, since notify-send, from libnotify-bin, cannot run: {error}");
    }
}
