//! Tests on the transaction how files convert, and what is warned of, refused, kept or restored.

mod converting_movies;
mod converting_pictures;
mod converting_records;
mod converting_sounds;
mod converting_tunes;
mod detection;
mod exact_archives;
mod mirroring;
mod odd_layouts;
mod restoring;
mod riven_checks;
