//! Writes Mohawk archives without the code under test, and has ScummVM's extractor read them.

use std::collections::BTreeSet;

use super::sandbox::Sandbox;

/// A resource's type, id and stored bytes.
pub type Resource<'a> = (&'a [u8; 4], u16, Vec<u8>);

const HEADER_BYTES: usize = 28;

/// Returns the bytes that hex digits spell, with any spacing.
#[track_caller]
pub fn hex(text: &str) -> Vec<u8> {
    let digits: String = text.split_whitespace().collect();
    ::hex::decode(digits).unwrap()
}

/// Returns big-endian numbers of 16 bits.
pub fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}

/// Returns a big-endian number of 32 bits.
pub fn long(value: usize) -> Vec<u8> {
    (value as u32).to_be_bytes().to_vec()
}

/// Returns the header and the directory of an archive in Riven's layout, for data of these sizes.
pub fn front(resources: &[(&[u8; 4], u16, usize)]) -> Vec<u8> {
    let tags: BTreeSet<&[u8; 4]> = resources.iter().map(|(tag, ..)| *tag).collect();
    let mut type_table = Vec::new();
    let mut resource_tables = Vec::new();
    for &tag in &tags {
        let mut rows = Vec::new();
        for (index, &(own_tag, id, _)) in resources.iter().enumerate() {
            if own_tag == tag {
                rows.extend(words(&[id.into(), index + 1]));
            }
        }
        let table_offset = 4 + 8 * tags.len() + resource_tables.len();
        let names_offset = table_offset + 2 + rows.len();
        type_table.extend(tag);
        type_table.extend(words(&[table_offset, names_offset]));
        resource_tables.extend(words(&[rows.len() / 4]));
        resource_tables.extend(rows);
        // No resource has a name.
        resource_tables.extend(words(&[0]));
    }

    let file_table_offset = 4 + type_table.len() + resource_tables.len();
    let file_table_len = 4 + 10 * resources.len();
    let mut file_table = long(resources.len());
    let mut end = HEADER_BYTES + file_table_offset + file_table_len;
    for &(tag, _, len) in resources {
        // As in Riven, a movie's size is stated wrongly.
        let stated = if tag == b"tMOV" { 0 } else { len };
        file_table.extend(long(end));
        file_table.extend(words(&[stated]));
        file_table.extend([(stated >> 16) as u8, 0x80 | (stated >> 24) as u8, 0, 0]);
        end += len;
    }

    let mut bytes = b"MHWK".to_vec();
    bytes.extend(long(end - 8));
    bytes.extend(b"RSRC\x01\0\0\0");
    bytes.extend(long(end));
    bytes.extend(long(HEADER_BYTES));
    bytes.extend(words(&[file_table_offset, file_table_len]));
    bytes.extend(words(&[file_table_offset, tags.len()]));
    [bytes, type_table, resource_tables, file_table].concat()
}

/// Returns an archive that holds these resources, in their order.
pub fn archive(resources: &[Resource]) -> Vec<u8> {
    let sizes: Vec<_> = resources.iter().map(|(tag, id, data)| (*tag, *id, data.len())).collect();
    let mut bytes = front(&sizes);
    for (.., data) in resources {
        bytes.extend(data);
    }
    bytes
}

impl Sandbox {
    /// Writes `a.mhk`, checks that an extract of it imports as no edit, and mounts it at `mnt`.
    #[track_caller]
    pub fn mount_archive(&self, resources: &[Resource]) {
        self.mount_damaged_archive(resources, &[]);
    }

    /// Does the same for an archive in which `extract` must report these paths as damaged.
    #[track_caller]
    pub fn mount_damaged_archive(&self, resources: &[Resource], damaged: &[&str]) {
        self.write("a.mhk", archive(resources));
        let code = if damaged.is_empty() { 0 } else { 1 };
        let mut extract = self.try_relicfs("extract a.mhk out").assert_code(code);
        for path in damaged {
            extract = extract.assert_says(path);
        }
        self.relicfs("import out a.mhk");
        assert!(!self.exists("a.mhk.orig"));
        self.relicfs("mount a.mhk mnt");

        // The extract must hold every file, or importing it would prove little.
        let mut extracted = self.files_under("out");
        extracted.retain(|path| !path.starts_with(".relicfs/"));
        assert!(!extracted.is_empty());
        assert_eq!(extracted, self.files_under("mnt"));
    }

    /// Returns a resource of `a.mhk`, as ScummVM's extractor finds it.
    #[track_caller]
    pub fn extracted(&self, tag: &str, id: u16) -> Vec<u8> {
        self.extracted_by_scummvm("a.mhk", tag, id)
    }

    /// Returns a resource of any archive, as ScummVM's extractor finds it.
    #[track_caller]
    pub fn extracted_by_scummvm(&self, archive: &str, tag: &str, id: u16) -> Vec<u8> {
        self.remove("extracted");
        self.make_folder("extracted");
        self.sh(&format!("env --chdir extracted extract_mohawk ../{archive}"));
        let suffix = format!("_{id}.bin");
        let mut names = self.names_in("extracted");
        names.retain(|name| name.contains(tag) && name.ends_with(&suffix));
        self.read(&format!("extracted/{}", names[0]))
    }
}
