//! Defines what the special kinds of area add to a plain one.
//!
//! See "Myst records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::fields::{List, Signed, Word};
use super::opcodes::Opcode;
use crate::bytes::Reader;
use crate::error::Result;
use crate::mohawk::record::reference::{FieldReferences, Placing, Referenced};
use crate::mohawk::record::text::Text;
use crate::mohawk::record::{Byte, Field, fields};

/// The game's coordinates assume this many rows, although the window has one fewer.
const CARD_ROWS: i32 = 333;
/// As a picture's id, this means the card's own background.
const BACKGROUND: u16 = 0xffff;
/// Stored in place of a source box, this means that the picture is as large as the card.
const NO_SOURCE: i16 = -1;

/// A movie that lies outside the archive.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Movie {
    /// The path `\qtw\intro\ab` means the file `qtw/intro/ab.mov`.
    pub path: Text,
    /// This is the byte that pads the path to an even length. It is left out if it is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_padding: Option<Byte>,
    left: Signed,
    top: Signed,
    play_on_entry: Word,
    /// -1 plays it backwards.
    direction: Signed,
    wait: Word,
    r#loop: Word,
    /// This is in percent, where 0 means 100.
    speed: Word,
}

impl Movie {
    fn is_padded(path: &Text) -> bool {
        // The zero byte at its end counts too.
        path.bytes.len().is_multiple_of(2)
    }
}

impl Field for Movie {
    fn read(reader: &mut Reader) -> Result<Self> {
        let path = Text::read(reader)?;
        let padding = if Self::is_padded(&path) { Some(Byte::read(reader)?) } else { None };
        Ok(Self {
            path,
            path_padding: padding.filter(|byte| byte.0 != 0),
            left: Field::read(reader)?,
            top: Field::read(reader)?,
            play_on_entry: Field::read(reader)?,
            direction: Field::read(reader)?,
            wait: Field::read(reader)?,
            r#loop: Field::read(reader)?,
            speed: Field::read(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.path.write(out);
        if Self::is_padded(&self.path) {
            self.path_padding.unwrap_or_default().write(out);
        }
        self.left.write(out);
        self.top.write(out);
        self.play_on_entry.write(out);
        self.direction.write(out);
        for word in [self.wait, self.r#loop, self.speed] {
            word.write(out);
        }
    }
}

/// One of the pictures that an area can draw into its box.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Overlay {
    picture: Word,
    /// This is the part to draw, as left, top, right and bottom. Its rows count up from the
    /// picture's bottom. Without it, the picture is as large as the card, and is cut where the area is.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<[Signed; 4]>,
}

impl Field for Overlay {
    fn read(reader: &mut Reader) -> Result<Self> {
        let picture = Word::read(reader)?;
        let left = Signed::read(reader)?;
        if left.get() == NO_SOURCE {
            return Ok(Self { picture, source: None });
        }
        let mut side = || Signed::read(reader);
        Ok(Self { picture, source: Some([left, side()?, side()?, side()?]) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.picture.write(out);
        match self.source {
            Some(sides) if sides[0].get() != NO_SOURCE => {
                for side in sides {
                    side.write(out);
                }
            }
            _ => Signed::new(NO_SOURCE).write(out),
        }
    }
}

fields! {
    /// The variable's value picks the picture that the area draws.
    pub struct PictureSwitch {
        variable: Word,
        pictures: List<Overlay>,
    }

    /// Says how an area is dragged.
    pub struct Drag {
        /// Bit 0 lets it move across, and bit 1 down.
        axes: Word,
        min_x: Word,
        max_x: Word,
        min_y: Word,
        max_y: Word,
        steps_across: Word,
        steps_down: Word,
        on_press: Opcode,
        on_drag: Opcode,
        on_release: Opcode,
        /// Each age's program gives these lists their meaning.
        list_1: List<Word>,
        list_2: List<Word>,
        list_3: List<Word>,
    }

    /// Describes a lever that is drawn as a run of pictures.
    pub struct Frames {
        count: Word,
        first_picture: Word,
        width: Word,
        height: Word,
        left: Word,
        top: Word,
    }

    /// These commands run when the pointer enters and leaves an area.
    pub struct Hover {
        on_enter: Opcode,
        on_leave: Opcode,
    }
}

impl PictureSwitch {
    /// Adds its pictures, which are drawn into the box `area`.
    pub fn add_references(&self, field: &str, area: [i32; 4], references: &mut FieldReferences) {
        for (n, Overlay { picture, source }) in self.pictures.iter().enumerate() {
            let source = match source {
                Some([left, top, ..]) => [left.get().into(), top.get().into()],
                None => [area[0], CARD_ROWS - area[3]],
            };
            let placing = Placing { source, area };
            let referenced = match picture.get() {
                BACKGROUND => Referenced::Background(placing),
                id => Referenced::MystPicture { id, placing: Some(placing) },
            };
            references.add(format_args!("{field}.pictures[{n}].picture"), referenced);
        }
    }
}

impl Frames {
    pub fn add_references(&self, field: &str, references: &mut FieldReferences) {
        // A lever has a few dozen pictures. The limit keeps a wrong count from costing much.
        const MOST_CHECKED: u16 = 64;
        for frame in 0..self.count.get().min(MOST_CHECKED) {
            let id = self.first_picture.get().wrapping_add(frame);
            references.add(
                format_args!("{field}.first_picture"),
                Referenced::MystPicture { id, placing: None },
            );
        }
    }
}
