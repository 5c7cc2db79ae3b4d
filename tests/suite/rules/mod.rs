//! Tests on the transaction how files convert, and what is warned of, refused, kept or restored.

mod added_colors;
mod converting_movies;
mod converting_pictures;
mod converting_records;
mod converting_sounds;
mod converting_tunes;
mod detection;
mod exact_archives;
mod hot_spots;
mod living_books;
mod mirroring;
mod myst_checks;
mod named_resources;
mod odd_layouts;
mod restoring;
mod riven_checks;
