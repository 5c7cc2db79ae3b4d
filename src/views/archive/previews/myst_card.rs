//! Draws a card of Myst as the engine first shows it, with every variable at 0.
//!
//! See "Previews" in docs/tree.md.

use serde::Deserialize;
use serde_json::Value;

use super::card;
use crate::error::Result;
use crate::media::picture::{Palette, Picture, PictureInfo, Rgb};
use crate::mohawk::{GameKind, Key, Tag};
use crate::tree::view::Link;
use crate::views::archive::resources::Resources;

pub const TAG: Tag = *b"VIEW";
const WIDTH: i64 = 544;
const HEIGHT: i64 = 332;
/// The game's coordinates assume this many rows, which is one more than the window has.
const CARD_HEIGHT: i64 = 333;
/// As a variable, this picks a switch's only item. As a picture, it means the background.
const NONE: u16 = 0xffff;
const DRAWS_ON_ENTRY: u16 = 1;
const ONLY_IN_ZIP_MODE: u16 = 8;

// These mirror the records' JSON. A kind or a command is a name, or else a number.

#[derive(Default, Deserialize)]
#[serde(default)]
struct Card {
    picture: Option<u16>,
    pictures: Vec<Choice<u16>>,
    rlst: u16,
}

/// A variable chooses one of the items.
#[derive(Deserialize)]
struct Choice<T> {
    variable: u16,
    #[serde(alias = "pictures", alias = "areas")]
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
struct AreaList {
    areas: Vec<CardArea>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CardArea {
    kind: Value,
    flags: u16,
    left: i64,
    top: i64,
    right: i64,
    bottom: i64,
    destination: u16,
    script: Vec<Command>,
    switch: Option<Choice<CardArea>>,
    picture_switch: Option<Choice<Overlay>>,
}

#[derive(Deserialize)]
struct Command {
    command: Value,
    args: Vec<u16>,
}

#[derive(Deserialize)]
struct Overlay {
    picture: u16,
    source: Option<[i64; 4]>,
}

impl<T> Choice<T> {
    /// Returns the item that a switch picks while its variable is 0.
    fn at_zero(&self) -> Option<&T> {
        let has_one_item = self.items.len() == 1;
        if has_one_item == (self.variable == NONE) { self.items.first() } else { None }
    }
}

impl CardArea {
    fn sides(&self) -> [i64; 4] {
        [self.left, self.top.max(0), self.right, self.bottom]
    }

    /// Returns the card that a click leads to. `destination` is that of the outermost area.
    fn leads_to(&self, destination: u16) -> Option<u16> {
        if let Some("forward" | "left" | "right" | "down" | "up") = self.kind.as_str() {
            return Some(destination);
        }
        for Command { command, args } in &self.script {
            match command.as_str().unwrap_or_default() {
                "go_card" | "go_and_remember" | "go_with_wipes" | "go_with_sound" => {
                    return args.first().copied();
                }
                "flash_and_go" => return args.get(1).copied(),
                "go_back" | "go_age" => {}
                name if name.starts_with("go_") => return Some(destination),
                _ => {}
            }
        }
        self.switch.as_ref()?.at_zero()?.leads_to(destination)
    }
}

#[derive(Clone, Copy)]
enum Pixel {
    Color(Rgb),
    /// In the original edition, an index has its colour in the palette of the last picture drawn.
    Index(u8),
}

struct Screen<'a> {
    resources: &'a Resources,
    has_one_palette: bool,
    background: u16,
    pixels: Vec<Pixel>,
    palette: Palette,
}

impl Screen<'_> {
    /// Draws a picture on the bottom of a box. Its `source` counts rows up from its own bottom.
    fn draw(&mut self, id: u16, source: [i64; 2], sides: [i64; 4]) -> Result<()> {
        let pict = Key { tag: *b"PICT", id };
        let key = if self.resources.contains(pict) { pict } else { Key { tag: *b"WDIB", id } };
        let Some(picture) = card::picture(self.resources, key)? else { return Ok(()) };
        let palette = picture.palette.as_ref().filter(|_| self.has_one_palette);
        let [left, top, right, bottom] = sides;
        let [width, height] = [picture.width as i64, picture.height as i64];
        let rows = height.min(bottom - top);
        for y in (bottom - rows).max(0)..bottom.min(HEIGHT) {
            let row = height - source[1] - (bottom - y);
            for x in left.max(0)..right.min(WIDTH) {
                let column = source[0] + x - left;
                if !(0..height).contains(&row) || !(0..width).contains(&column) {
                    continue;
                }
                let color = picture.color_at(column as usize, row as usize).unwrap_or_default();
                self.pixels[(y * WIDTH + x) as usize] = match palette {
                    Some(_) => Pixel::Index(picture.pixels[(row * width + column) as usize]),
                    None => Pixel::Color(color),
                };
            }
        }
        if let Some(palette) = palette {
            self.palette = Palette::padded(palette.colors.clone());
        }
        Ok(())
    }

    fn draw_area(&mut self, area: &CardArea, sides: [i64; 4]) -> Result<()> {
        if let Some(nested) = area.switch.as_ref().and_then(Choice::at_zero) {
            self.draw_area(nested, sides)?;
        }
        let Some(overlay) = area.picture_switch.as_ref().and_then(Choice::at_zero) else {
            return Ok(());
        };
        let id = if overlay.picture == NONE { self.background } else { overlay.picture };
        let source = match overlay.source {
            Some([left, top, ..]) => [left, top],
            None => [sides[0], CARD_HEIGHT - sides[3]],
        };
        self.draw(id, source, sides)
    }
}

pub fn picture_info() -> PictureInfo {
    card::picture_info(WIDTH as usize, HEIGHT as usize)
}

fn read(resources: &Resources, id: u16) -> Result<(Card, Vec<CardArea>)> {
    let card: Card = card::record(resources, &TAG, id)?.unwrap_or_default();
    let AreaList { areas } = card::record(resources, b"RLST", card.rlst)?.unwrap_or_default();
    Ok((card, areas))
}

pub fn draw(resources: &Resources, id: u16) -> Result<Picture> {
    let (card, areas) = read(resources, id)?;
    let chosen = card.pictures.iter().rev().find_map(|choice| choice.items.first().copied());
    let mut screen = Screen {
        resources,
        has_one_palette: resources.edition(&[])? == GameKind::Myst,
        background: card.picture.or(chosen).unwrap_or(0),
        pixels: vec![Pixel::Color([0; 3]); (WIDTH * HEIGHT) as usize],
        palette: Palette::greys(),
    };
    screen.draw(screen.background, [0, 0], [0, 0, WIDTH, HEIGHT])?;
    for area in areas.iter().filter(|area| area.flags & DRAWS_ON_ENTRY != 0) {
        screen.draw_area(area, area.sides())?;
    }
    let colors = screen.pixels.iter().flat_map(|pixel| match *pixel {
        Pixel::Color(color) => color,
        Pixel::Index(index) => screen.palette.colors[usize::from(index)],
    });
    Ok(Picture::new(WIDTH as usize, HEIGHT as usize, colors.collect(), None))
}

/// Returns the areas that lead to other cards. Of those that overlap, the last wins.
pub fn links(resources: &Resources, id: u16) -> Result<Vec<Link>> {
    let (_, areas) = read(resources, id)?;
    let mut links = Vec::new();
    for area in areas.iter().rev().filter(|area| area.flags & ONLY_IN_ZIP_MODE == 0) {
        if let Some(id) = area.leads_to(area.destination) {
            links.extend(card::link(resources, area.sides(), Key { tag: TAG, id })?);
        }
    }
    Ok(links)
}
