//! Tests what a real kernel mount shows, and what becomes of the files that are saved on it.

mod batch;
mod crashes;
mod editors;
mod filesystems;
mod gallery;
mod long_movies;
mod movie_preview;
mod movies;
mod open_files;
mod other_users;
mod other_writers;
mod previews;
mod reading;
mod saving;
mod scratch_files;
mod sheets;
mod starting_and_ending;
mod status;
