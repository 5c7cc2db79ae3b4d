//! Tests the real program on real kernel mounts, with other people's programs as the judges.
//! `scripts/test` installs those.

mod commands;
mod engines;
mod formats;
mod mount;
mod rules;
mod support;
