//! Converts the small tables of Zoombinis: `REGS`, `NODE`, `PATH` and `SYSX`.
//!
//! See "Zoombinis records" in docs/formats.md.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::media::json::{Int, List, parsed_text};
use crate::mohawk::record::{Byte, Field, Record, Rest, Signed, fields};

const PATH_BYTES: usize = 24;

fields! {
    /// A `REGS` record holds numbers, such as the hot spots of a bank's images.
    pub struct Words {
        pub words: Rest<Signed>,
    }

    /// A `NODE` record lists the points that paths lead through.
    pub struct Nodes {
        nodes: List<Point>,
    }

    pub struct Point {
        x: Signed,
        y: Signed,
    }

    /// A `PATH` record lists paths, each as node numbers that count from 1.
    pub struct Paths {
        paths: List<List<Byte, PATH_BYTES>>,
    }

    /// A `SYSX` record lists MIDI messages.
    pub struct Messages {
        messages: Rest<Message>,
    }
}

impl Record for Words {}
impl Record for Nodes {}
impl Record for Paths {}
impl Record for Messages {}

/// A path is stored as its node numbers, filled up with zeros to a fixed length.
impl Field for List<Byte, PATH_BYTES> {
    fn read(reader: &mut Reader) -> Result<Self> {
        let nodes = reader.take(PATH_BYTES)?;
        let used = nodes.iter().rposition(|&node| node != 0).map_or(0, |last| last + 1);
        Ok(nodes[..used].iter().map(|&node| Int(node.into())).collect())
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend((0..PATH_BYTES).map(|n| self.get(n).map_or(0, |node| node.0 as u8)));
    }
}

/// Holds a MIDI channel message with its status byte.
pub struct Message(Vec<u8>);

impl Field for Message {
    fn read(reader: &mut Reader) -> Result<Self> {
        let status = reader.u8()?;
        let data = reader.take(if (0xc0..0xe0).contains(&status) { 1 } else { 2 })?;
        let valid = (0x80..0xf0).contains(&status) && data.is_ascii();
        ensure!(valid, damaged, "status {status:02x} with {data:02x?} is no MIDI channel message");
        Ok(Self([&[status], data].concat()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(&self.0);
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<String> = self.0.iter().map(|byte| format!("{byte:02x}")).collect();
        serializer.serialize_str(&bytes.join(" "))
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected =
            "one MIDI channel message: a status from 80 to ef, then its data from 00 to 7f";
        parsed_text(deserializer, expected, |text| {
            let bytes = text.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).ok());
            let bytes: Vec<u8> = bytes.collect::<Option<_>>()?;
            Message::read(&mut Reader::new(&bytes)).ok().filter(|message| message.0 == bytes)
        })
    }
}
