//! Draws a card of Riven as the engine first shows it, with every variable at 0.
//!
//! See "Previews" in docs/tree.md.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::card;
use crate::error::Result;
use crate::media::picture::{Picture, PictureInfo};
use crate::mohawk::{Key, Tag, stack_letter};
use crate::tree::view::Link;
use crate::views::archive::neighbors;
use crate::views::archive::resources::Resources;

pub const TAG: Tag = *b"CARD";
const WIDTH: usize = 608;
const HEIGHT: usize = 392;
/// A switch runs the case with this value if no other matches.
const DEFAULT_CASE: u16 = 0xffff;

// These mirror the records' JSON. An event or a command is a name, or else a number.

#[derive(Default, Deserialize)]
struct Card {
    handlers: Vec<Handler>,
}

#[derive(Deserialize)]
struct Handler {
    event: Value,
    commands: Vec<Command>,
}

#[derive(Deserialize)]
struct Command {
    command: Value,
    #[serde(default)]
    args: Vec<u16>,
    #[serde(default)]
    variable: u16,
    #[serde(default)]
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    value: u16,
    commands: Vec<Command>,
}

#[derive(Default, Deserialize)]
struct PictureList {
    pictures: Vec<ListedPicture>,
}

#[derive(Deserialize)]
struct ListedPicture {
    index: u16,
    picture: u16,
    left: u16,
    top: u16,
}

#[derive(Default, Deserialize)]
struct HotspotList {
    hotspots: Vec<Hotspot>,
}

#[derive(Deserialize)]
struct Hotspot {
    left: i64,
    top: i64,
    right: i64,
    bottom: i64,
    zip: u16,
    handlers: Vec<Handler>,
}

/// Follows scripts, and notes what they draw and where they lead.
#[derive(Default)]
struct Interpreter {
    list: PictureList,
    variables: HashMap<u16, u16>,
    /// Each picture's id, left and top, in the order in which they are drawn.
    drawn: Vec<[u16; 3]>,
    has_used_list: bool,
    destination: Option<u16>,
}

impl Interpreter {
    fn handle(&mut self, handlers: &[Handler], event: &str) {
        for handler in handlers.iter().filter(|handler| handler.event == event) {
            self.run(&handler.commands);
        }
    }

    fn run(&mut self, commands: &[Command]) {
        for command in commands {
            match (command.command.as_str().unwrap_or_default(), &command.args[..]) {
                ("switch", _) => {
                    let value = self.variables.get(&command.variable).copied().unwrap_or(0);
                    let case_of = |value| command.cases.iter().find(|case| case.value == value);
                    if let Some(case) = case_of(value).or(case_of(DEFAULT_CASE)) {
                        self.run(&case.commands);
                    }
                }
                ("set", &[variable, value, ..]) => {
                    self.variables.insert(variable, value);
                }
                ("use_picture", &[index, ..]) => self.use_picture(index),
                ("show_image", &[id, left, top, _, _, ..]) => self.drawn.push([id, left, top]),
                ("show_image", &[id, ..]) => self.drawn.push([id, 0, 0]),
                ("go_card", &[id, ..]) => self.destination = self.destination.or(Some(id)),
                _ => {}
            }
        }
    }

    fn use_picture(&mut self, index: u16) {
        self.has_used_list = true;
        if let Some(entry) = self.list.pictures.iter().find(|entry| entry.index == index) {
            self.drawn.push([entry.picture, entry.left, entry.top]);
        }
    }
}

pub fn picture_info() -> PictureInfo {
    card::picture_info(WIDTH, HEIGHT)
}

pub fn draw(resources: &Resources, id: u16) -> Result<Picture> {
    let Card { handlers } = card::record(resources, &TAG, id)?.unwrap_or_default();
    let list = card::record(resources, b"PLST", id)?.unwrap_or_default();
    let mut interpreter = Interpreter { list, ..Interpreter::default() };
    interpreter.handle(&handlers, "card_load");
    if !interpreter.has_used_list {
        interpreter.use_picture(1);
    }
    interpreter.handle(&handlers, "screen_update");
    interpreter.handle(&handlers, "card_shown");

    let key_of = |id| Key { tag: *b"tBMP", id };
    let mut stack = Vec::new();
    if interpreter.drawn.iter().any(|&[id, ..]| !resources.contains(key_of(id)))
        && let Some(letter) = stack_letter(&resources.lowercase_name())
    {
        stack = neighbors::open(resources, &letter.to_string())?;
    }
    let mut screen = vec![[0; 3]; WIDTH * HEIGHT];
    for [id, left, top] in interpreter.drawn {
        let mut archives = std::iter::once(resources).chain(&stack);
        let Some(archive) = archives.find(|archive| archive.contains(key_of(id))) else { continue };
        let Some(picture) = card::picture(archive, key_of(id))? else { continue };
        let [left, top] = [left, top].map(usize::from);
        for y in top..HEIGHT.min(top + picture.height) {
            for x in left..WIDTH.min(left + picture.width) {
                screen[y * WIDTH + x] = picture.color_at(x - left, y - top).unwrap_or_default();
            }
        }
    }
    Ok(Picture::new(WIDTH, HEIGHT, screen.into_flattened(), None))
}

/// Returns the hotspots that lead to other cards. Of those that overlap, the last wins.
pub fn links(resources: &Resources, id: u16) -> Result<Vec<Link>> {
    let HotspotList { hotspots } = card::record(resources, b"HSPT", id)?.unwrap_or_default();
    let mut links = Vec::new();
    for Hotspot { left, top, right, bottom, zip, handlers } in hotspots {
        let mut interpreter = Interpreter::default();
        interpreter.handle(&handlers, "button_down");
        interpreter.handle(&handlers, "button_up");
        if zip == 0
            && let Some(id) = interpreter.destination
        {
            links.extend(card::link(resources, [left, top, right, bottom], Key { tag: TAG, id })?);
        }
    }
    Ok(links)
}
