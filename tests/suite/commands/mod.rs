//! Tests the commands that work without a mount, and what all the commands have in common.

mod backups;
mod build;
mod desktop;
mod discs;
mod encode_movie;
mod extract;
mod failed_calls;
mod game_checks;
mod import;
mod kept_edits;
mod limits;
mod ls_and_verify;
mod manual;
mod messages;
mod mods;
mod mods_from_strangers;
mod mods_model;
mod mount_as_source;
mod old_extracts;
mod package;
mod playing;
mod refs;
mod released_files;
mod revert_and_rm;
mod routes;
mod typed_paths;
