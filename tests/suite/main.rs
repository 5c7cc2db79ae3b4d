//! The real binary on real kernel mounts, judged by other people's programs.
//! `scripts/test` installs those.

mod answers;
mod archives;
mod batch;
mod commands;
mod desktop;
mod editors;
mod family_damage;
mod family_movies;
mod family_pictures;
mod family_records;
mod family_sounds;
mod movies;
mod namespace;
mod previews;
mod reading;
mod robustness;
mod sandbox;
mod saving;
mod seeking;
mod transcripts;
mod unix;
