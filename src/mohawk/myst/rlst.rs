//! An `RLST` record lists a card's areas, which respond to the pointer and may draw pictures.
//!
//! See "Myst records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::area_parts::{Drag, Frames, Hover, Movie, PictureSwitch};
use super::fields::{List, Signed, Word, check_fields, checked_json, read_if, write_some};
use super::opcodes::{goes_by_variable, goes_to_destination};
use super::script::{self, Command};
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::mohawk::record::named::{NameTable, Named};
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::text::Text;
use crate::mohawk::record::{Field, Record};

/// Areas can nest this deep, because each takes three of the 128 levels that saved JSON may have.
const MAX_DEPTH: usize = 32;

// These are the kinds of area that store more than a box.
const SCRIPT: u16 = 5;
const MOVIE: u16 = 6;
const SWITCH: u16 = 7;
const PICTURE_SWITCH: u16 = 8;
const SLIDER: u16 = 10;
const DRAG: u16 = 11;
const LEVER: u16 = 12;
const HOVER: u16 = 13;

pub struct AreaKinds;

impl NameTable for AreaKinds {
    const IS_LITTLE_ENDIAN: bool = true;
    #[rustfmt::skip]
    const NAMES: &[(u16, &str)] = &[
        (0, "forward"), (1, "left"), (2, "right"), (3, "down"), (4, "up"), (SCRIPT, "script"),
        (MOVIE, "movie"), (SWITCH, "switch"), (PICTURE_SWITCH, "picture_switch"),
        (SLIDER, "slider"), (DRAG, "drag"), (LEVER, "lever"), (HOVER, "hover"),
    ];
}

/// Says which parts a kind of area has. They are stored in this order.
struct Parts {
    script: bool,
    movie: bool,
    switch: bool,
    picture_switch: bool,
    drag: bool,
    sound: bool,
    frames: bool,
    hover: bool,
}

impl Parts {
    fn of(kind: u16) -> Self {
        let drag = matches!(kind, SLIDER | DRAG | LEVER);
        let picture_switch = drag || kind == PICTURE_SWITCH;
        Self {
            script: matches!(kind, SCRIPT | MOVIE),
            movie: kind == MOVIE,
            switch: picture_switch || kind == SWITCH,
            picture_switch,
            drag,
            sound: kind == SLIDER,
            frames: kind == LEVER,
            hover: kind == HOVER,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Areas {
    areas: List<Area>,
}

/// One area. A nested one has no flags, box or destination, but takes its parent's.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
struct Area {
    kind: Named<AreaKinds>,
    /// Bit 0 draws its pictures on entry, bit 1 makes it clickable, and bit 3 is for zip mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    flags: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    left: Option<Signed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Signed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    right: Option<Signed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bottom: Option<Signed>,
    /// This is the id of the `VIEW` that it leads to. In a hover area it is a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    destination: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<List<Command>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    movie: Option<Movie>,
    #[serde(skip_serializing_if = "Option::is_none")]
    switch: Option<Switch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    picture_switch: Option<PictureSwitch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drag: Option<Drag>,
    /// This is the id of the `MSND` that a slider makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Frames>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hover: Option<Hover>,
}

/// The variable's value picks the nested area that gets a click.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
struct Switch {
    variable: Word,
    areas: List<Area>,
}

checked_json!(Areas, Area, Switch);

impl Areas {
    fn check(&self) -> Result<(), String> {
        for (n, area) in self.areas.iter().enumerate() {
            area.check_place(&format!("areas[{n}]"), true)?;
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.areas.len()
    }
}

impl Switch {
    fn check(&self) -> Result<(), String> {
        for area in self.areas.iter() {
            area.check_place("a nested area", false)?;
        }
        Ok(())
    }
}

impl Area {
    fn check(&self) -> Result<(), String> {
        let parts = Parts::of(self.kind.number());
        let fields = [
            ("script", parts.script, self.script.is_some()),
            ("movie", parts.movie, self.movie.is_some()),
            ("switch", parts.switch, self.switch.is_some()),
            ("picture_switch", parts.picture_switch, self.picture_switch.is_some()),
            ("drag", parts.drag, self.drag.is_some()),
            ("sound", parts.sound, self.sound.is_some()),
            ("frames", parts.frames, self.frames.is_some()),
            ("hover", parts.hover, self.hover.is_some()),
        ];
        check_fields("this kind of area", &fields)
    }

    /// Checks that it has flags, a box and a destination if it is outermost, and otherwise none.
    fn check_place(&self, what: &str, is_outermost: bool) -> Result<(), String> {
        let fields = [
            ("flags", is_outermost, self.flags.is_some()),
            ("left", is_outermost, self.left.is_some()),
            ("top", is_outermost, self.top.is_some()),
            ("right", is_outermost, self.right.is_some()),
            ("bottom", is_outermost, self.bottom.is_some()),
            ("destination", is_outermost, self.destination.is_some()),
        ];
        check_fields(what, &fields)
    }

    fn read_at(reader: &mut Reader, depth: usize) -> Result<Self> {
        ensure!(depth <= MAX_DEPTH, too_large, "areas are nested over {MAX_DEPTH} deep");
        let kind: Named<AreaKinds> = Named::read(reader)?;
        let parts = Parts::of(kind.number());
        let is_outermost = depth == 0;
        let read_switch = |reader: &mut Reader| -> Result<Switch> {
            let variable = Word::read(reader)?;
            let areas = List::read_with(reader, |reader| Self::read_at(reader, depth + 1))?;
            Ok(Switch { variable, areas })
        };
        Ok(Self {
            kind,
            flags: read_if(is_outermost, reader)?,
            left: read_if(is_outermost, reader)?,
            top: read_if(is_outermost, reader)?,
            right: read_if(is_outermost, reader)?,
            bottom: read_if(is_outermost, reader)?,
            destination: read_if(is_outermost, reader)?,
            script: read_if(parts.script, reader)?,
            movie: read_if(parts.movie, reader)?,
            switch: if parts.switch { Some(read_switch(reader)?) } else { None },
            picture_switch: read_if(parts.picture_switch, reader)?,
            drag: read_if(parts.drag, reader)?,
            sound: read_if(parts.sound, reader)?,
            frames: read_if(parts.frames, reader)?,
            hover: read_if(parts.hover, reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.kind.write(out);
        write_some(&self.flags, out);
        for side in [self.left, self.top, self.right, self.bottom] {
            write_some(&side, out);
        }
        write_some(&self.destination, out);
        write_some(&self.script, out);
        write_some(&self.movie, out);
        if let Some(switch) = &self.switch {
            switch.variable.write(out);
            switch.areas.write_with(out, Self::write);
        }
        write_some(&self.picture_switch, out);
        write_some(&self.drag, out);
        write_some(&self.sound, out);
        write_some(&self.frames, out);
        write_some(&self.hover, out);
    }

    fn nested(&self) -> &[Area] {
        self.switch.as_ref().map_or(&[], |switch| &switch.areas)
    }

    fn add_texts<'a>(&'a mut self, texts: &mut Vec<&'a mut Text>) {
        texts.extend(self.movie.as_mut().map(|movie| &mut movie.path));
        for area in self.switch.iter_mut().flat_map(|switch| switch.areas.iter_mut()) {
            area.add_texts(texts);
        }
    }

    /// Returns whether a click on it, or on a nested area, can lead to this destination.
    fn uses_destination(&self, destination: u16) -> bool {
        // The engine ignores a plain area that leads nowhere, but not a script that does.
        let is_plain = !matches!(self.kind.number(), SCRIPT..=PICTURE_SWITCH | SLIDER..=HOVER);
        let leads_there = |Command { command, .. }: &Command| {
            goes_to_destination(command) || goes_by_variable(command) && destination != 0
        };
        is_plain && destination != 0
            || self.script.iter().flat_map(|script| script.iter()).any(leads_there)
            || self.nested().iter().any(|area| area.uses_destination(destination))
    }

    /// Adds what its parts refer to. `area` is the box of the outermost area.
    fn add_references(&self, field: &str, area: [i32; 4], references: &mut FieldReferences) {
        if let Some(commands) = &self.script {
            script::add_references(&format!("{field}.script"), commands, references);
        }
        for (n, nested) in self.nested().iter().enumerate() {
            nested.add_references(&format!("{field}.switch.areas[{n}]"), area, references);
        }
        if let Some(switch) = &self.picture_switch {
            switch.add_references(&format!("{field}.picture_switch"), area, references);
        }
        if let Some(id @ 1..) = self.sound.map(Word::get) {
            references.add(
                format_args!("{field}.sound"),
                Referenced::MystSound { id, is_background: false },
            );
        }
        if let Some(frames) = &self.frames {
            frames.add_references(&format!("{field}.frames"), references);
        }
    }
}

impl Field for Areas {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self { areas: List::read_with(reader, |reader| Area::read_at(reader, 0))? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.areas.write_with(out, Area::write);
    }
}

impl Record for Areas {
    const HAS_REFERENCES: bool = true;
    const WAS_SHOWN_AS_BIN: bool = true;
    const TEXT_FIELD: &str = "movie.path";

    fn texts(&mut self) -> Vec<&mut Text> {
        let mut texts = Vec::new();
        for area in self.areas.iter_mut() {
            area.add_texts(&mut texts);
        }
        texts
    }

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, area) in self.areas.iter().enumerate() {
            let field = format!("areas[{n}]");
            let destination = area.destination.map_or(0, Word::get);
            if area.uses_destination(destination) {
                references.add(
                    format_args!("{field}.destination"),
                    Referenced::resource(b"VIEW", destination),
                );
            }
            let sides = [area.left, area.top, area.right, area.bottom];
            let mut sides = sides.map(|side| side.map_or(0, |side| i32::from(side.get())));
            // A top of -1 means 0.
            if sides[1] == -1 {
                sides[1] = 0;
            }
            area.add_references(&field, sides, references);
        }
    }
}
