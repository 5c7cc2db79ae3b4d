//! The real binary on real kernel mounts, judged by other people's programs.
//! `scripts/test` installs those.

mod answers;
mod batch;
mod commands;
mod editors;
mod movies;
mod reading;
mod robustness;
mod sandbox;
mod saving;
mod seeking;
mod transcripts;
