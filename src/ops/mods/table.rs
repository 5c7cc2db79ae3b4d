//! Reads the records that mods merge entry by entry, which are palettes and tables of hot spots.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::json;
use crate::tree::view::{ReadPurpose, View};

/// Each row has a folder of tables, and the JSON pointer to the entries in its files.
const LISTS: [(&str, &str); 3] =
    [("REGS/", "/words"), ("tPAL/", "/colors"), ("SHPL/", "/palette/colors")];

#[derive(Clone, PartialEq)]
pub struct Table {
    pointer: &'static str,
    /// The record without its entries.
    other_fields: Value,
    /// The entries by their numbers. A colour's number is its index in the whole palette.
    entries: BTreeMap<usize, Value>,
}

impl Table {
    /// Reads the table at a path. Returns `None` if there is none, or another kind of file.
    pub fn read(view: &(dyn View + 'static), path: &str) -> Result<Option<Self>> {
        let list = LISTS.into_iter().find(|(folder, _)| path.starts_with(folder));
        let Some((_, pointer)) = list.filter(|_| path.ends_with(".json")) else { return Ok(None) };
        let Some(node) = view.find(path)? else { return Ok(None) };
        let Some(file) = view.read(node.id, ReadPurpose::Serve).ok_unless_system()? else {
            return Ok(None);
        };
        let mut other_fields: Value = json::parse(&file.served())?;
        let first = other_fields.pointer(&pointer.replace("colors", "first"));
        let first = first.and_then(Value::as_u64).unwrap_or(0) as usize;
        let Some(Value::Array(list)) = other_fields.pointer_mut(pointer) else { return Ok(None) };
        let entries = (first..).zip(std::mem::take(list)).collect();
        Ok(Some(Self { pointer, other_fields, entries }))
    }

    pub fn get(&self, entry: usize) -> Option<&Value> {
        self.entries.get(&entry)
    }

    /// Sets an entry, or takes it away.
    pub fn set(&mut self, entry: usize, value: Option<Value>) {
        match value {
            Some(value) => self.entries.insert(entry, value),
            None => self.entries.remove(&entry),
        };
    }

    pub fn has_other_fields_of(&self, other: &Self) -> bool {
        self.other_fields == other.other_fields
    }

    /// Returns the entries in which two tables differ, or `None` if they differ in other fields too.
    pub fn differing_entries(&self, other: &Self) -> Option<BTreeSet<usize>> {
        if !self.has_other_fields_of(other) {
            return None;
        }
        let all = self.entries.keys().chain(other.entries.keys()).copied();
        Some(all.filter(|&entry| self.get(entry) != other.get(entry)).collect())
    }

    /// Returns its JSON file. A gap between two entries is filled with the later one.
    pub fn render(&self) -> Blob {
        let first = self.entries.keys().next().copied().unwrap_or(0);
        let mut list = Vec::new();
        for (entry, value) in &self.entries {
            list.resize(entry - first + 1, value.clone());
        }
        let mut record = self.other_fields.clone();
        if let Some(place) = record.pointer_mut(self.pointer) {
            *place = list.into();
        }
        json::render(&record).into()
    }
}
