//! Shows desktop notifications, for users who have no terminal to look at.

use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use crate::mount::Refusal;
use crate::text::counted;

/// The least time between notifications. A script that fails on 900 files should not raise 900.
const PAUSE: Duration = Duration::from_secs(5);

/// Returns whether the environment shows any sign of a desktop.
fn is_running() -> bool {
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
    command.args(["--app-name=relicfs", "--icon=dialog-error", "--", summary, &body]);
    if let Err(error) = command.stdin(Stdio::null()).stderr(Stdio::null()).status() {
        log::info!("no notification, since notify-send, from libnotify-bin, cannot run: {error}");
    }
}

/// Notifies the user of each refused save. GIMP ignores a failed `close`, so its user would
/// otherwise think that the save had worked.
pub fn announce_refusals(refusals: Receiver<Refusal>) {
    if !is_running() {
        return;
    }
    std::thread::spawn(move || {
        while let Ok(Refusal { path, cause, kept }) = refusals.recv() {
            let mut lines = vec![cause];
            if let Some(kept) = kept {
                lines.push(format!("Your file is kept as {kept}"));
            }
            let more = refusals.try_iter().count();
            if more > 0 {
                lines.push(format!("`relicfs status` lists {}", counted(more, "further refusal")));
            }
            notify(&format!("Not saved: {path}"), &lines.join("\n"));
            std::thread::sleep(PAUSE);
        }
    });
}
