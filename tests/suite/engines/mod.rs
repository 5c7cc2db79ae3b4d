//! Has ScummVM play made-up games that relicfs has built and edited.

mod myst;
mod random_edits;
mod riven;
mod scummvm;
