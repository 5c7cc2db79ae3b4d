//! Names the places that Zoombinis' archives hold.

/// Each row has an archive's name, its place, and the id of the picture that the place opens on.
#[rustfmt::skip]
const PLACES: [(&str, &str, u16); 18] = [
    ("picker", "Zoombini Isle", 4000), ("bridge", "Allergic Cliffs", 1000),
    ("tunnels", "Stone Cold Caves", 300), ("pizza", "Pizza Pass", 5000),
    ("basecamp", "Shelter Rock", 1000), ("ferry", "Captain Cajun's Ferryboat", 1300),
    ("lilly", "Titanic Tattooed Toads", 5000), ("slides", "Stone Rise", 5000),
    ("fleens", "Fleens!", 300), ("hotel", "Hotel Dimensia", 5000),
    ("net", "Mudball Wall", 5000), ("bctwo", "Shade Tree", 5000),
    ("caves", "The Lion's Lair", 5000), ("smoke", "Mirror Machine", 5000),
    ("maze2", "Bubblewonder Abyss", 5000), ("town", "Zoombiniville", 1200),
    ("rodmap", "The map", 300), ("map", "The map", 300),
];

/// Returns the place of the archive that has this name, and the id of its first picture.
pub fn place_of(lowercase_name: &str) -> Option<(&'static str, u16)> {
    let stem = lowercase_name.strip_suffix(".mhk")?;
    PLACES.iter().find(|(name, ..)| *name == stem).map(|&(_, place, picture)| (place, picture))
}
