//! Sets up the command's process on Windows.

use std::io;
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::{FALSE, STATUS_CONTROL_C_EXIT, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::core::BOOL;

static CLEAN_UP: OnceLock<fn()> = OnceLock::new();

/// Has `clean_up` run on Ctrl-C or when the console closes, just before that ends us.
#[allow(unsafe_code)]
pub fn on_interruption(clean_up: fn()) -> io::Result<()> {
    CLEAN_UP.get_or_init(|| clean_up);
    // SAFETY: the handler has the signature that Windows expects, and lasts as long as we do.
    if unsafe { SetConsoleCtrlHandler(Some(handle_event), TRUE) } == FALSE {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Cleans up, on a thread that Windows starts. It then ends the process with the status that
/// Windows gives for Ctrl-C, since Wine's own handler would report success.
extern "system" fn handle_event(_event: u32) -> BOOL {
    if let Some(clean_up) = CLEAN_UP.get() {
        clean_up();
    }
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

/// Does nothing, since Windows has no low limit on open files to raise.
pub fn tune_process() {}
