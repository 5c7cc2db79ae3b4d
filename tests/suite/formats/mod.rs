//! Tests each stored form, with outside programs as the judges.

mod corpus;
mod damaged_resources;
mod myst_pictures;
mod myst_records;
mod quicktime_movies;
mod record_samples;
mod records;
mod riven_pictures;
mod sounds;
