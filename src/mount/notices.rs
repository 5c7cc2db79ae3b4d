//! Passes on what happens on a mount, so that the desktop can tell the user.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use super::status::Refusal;
use crate::warning::Warning;

/// Something that the user may have to hear of.
pub enum Notice {
    Refused(Refusal),
    /// One commit has given these warnings.
    Warned(Vec<Warning>),
    /// A file has been written or renamed, so there may be one that is in no archive.
    Written,
}

/// Sends notices to the one listener, if there is any.
#[derive(Default)]
pub struct Notices(OnceLock<Sender<Notice>>);

impl Notices {
    pub fn send(&self, notice: Notice) {
        if let Some(listener) = self.0.get() {
            let _ = listener.send(notice);
        }
    }

    /// Returns the notices that are sent from now on. Only the first caller gets them.
    pub fn subscribe(&self) -> Receiver<Notice> {
        let (sender, receiver) = mpsc::channel();
        self.0.get_or_init(|| sender);
        receiver
    }
}
