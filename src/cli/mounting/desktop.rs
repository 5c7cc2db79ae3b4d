//! Notifications, for those who have no terminal to look at.

use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use crate::text::counted;
use crate::tree::workspace::Refusal;

/// A script that fails on 900 files should not raise 900 notifications.
const PAUSE: Duration = Duration::from_secs(5);

fn is_running() -> bool {
    let signs = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"];
    signs.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Does nothing where no desktop is running.
pub fn notify(summary: &str, body: &str) {
    if !is_running() {
        return;
    }
    // notify-send reads backslash escapes in the body, and the desktop reads markup.
    let body =
        body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut command = Command::new("notify-send");
    command.args(["--app-name=relicfs", "--icon=dialog-error", "--", summary, &body]);
    if let Err(error) = command.stdin(Stdio::null()).stderr(Stdio::null()).status() {
        log::info!("no notification, since notify-send, from libnotify-bin, cannot run: {error}");
    }
}

/// GIMP ignores a failed `close`, so its user would think that the save had worked.
pub fn announce_refusals(refusals: Receiver<Refusal>) {
    if !is_running() {
        return;
    }
    std::thread::spawn(move || {
        while let Ok(Refusal { path, cause, kept }) = refusals.recv() {
            let mut lines = vec![cause];
            lines.extend(kept.map(|kept| format!("Your file is kept as {kept}")));
            let more = Some(refusals.try_iter().count()).filter(|&count| count > 0);
            let more = more.map(|count| counted(count, "further refusal"));
            lines.extend(more.map(|more| format!("`relicfs status` lists {more}")));
            notify(&format!("Not saved: {path}"), &lines.join("\n"));
            std::thread::sleep(PAUSE);
        }
    });
}
