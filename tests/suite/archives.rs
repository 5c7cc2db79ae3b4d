//! Writes archives without the code under test.

use crate::sandbox::Sandbox;

pub type Resource<'a> = (&'a [u8; 4], u16, Vec<u8>);

/// Bytes from hex digits, with any spacing.
pub fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<u8> = text.chars().filter_map(|c| c.to_digit(16)).map(|d| d as u8).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect()
}

pub fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}

pub fn long(value: usize) -> Vec<u8> {
    (value as u32).to_be_bytes().to_vec()
}

/// The header and the directory of an archive in Riven's layout, for data of these sizes.
/// As in Riven, a movie's size is stated wrongly.
pub fn front(resources: &[(&[u8; 4], u16, usize)]) -> Vec<u8> {
    let mut tags: Vec<_> = resources.iter().map(|(tag, ..)| *tag).collect();
    tags.sort();
    tags.dedup();
    let (mut types, mut tables) = (Vec::new(), Vec::new());
    for tag in &tags {
        let own = (1..).zip(resources).filter(|(_, resource)| resource.0 == *tag);
        let rows: Vec<usize> = own.flat_map(|(slot, resource)| [resource.1.into(), slot]).collect();
        let at = 4 + 8 * tags.len() + tables.len();
        types.extend([tag.to_vec(), words(&[at, at + 2 + 2 * rows.len()])].concat());
        tables.extend([words(&[rows.len() / 2]), words(&rows), words(&[0])].concat());
    }
    let (table_at, table_len) = (4 + types.len() + tables.len(), 4 + 10 * resources.len());
    let (mut table, mut at) = (long(resources.len()), 28 + table_at + table_len);
    for &(tag, _, len) in resources {
        let stated = if tag == b"tMOV" { 0 } else { len };
        table.extend(
            [
                long(at),
                words(&[stated]),
                vec![(stated >> 16) as u8, 0x80 | (stated >> 24) as u8, 0, 0],
            ]
            .concat(),
        );
        at += len;
    }
    let header = [b"MHWK".to_vec(), long(at - 8), b"RSRC\x01\0\0\0".to_vec(), long(at), long(28)];
    [header.concat(), words(&[table_at, table_len, table_at, tags.len()]), types, tables, table]
        .concat()
}

pub fn archive(resources: &[Resource]) -> Vec<u8> {
    let sizes: Vec<_> = resources.iter().map(|(tag, id, data)| (*tag, *id, data.len())).collect();
    let data = resources.iter().flat_map(|(.., data)| data.iter().copied());
    front(&sizes).into_iter().chain(data).collect()
}

impl Sandbox {
    /// Writes `a.mhk`, mounts it at `mnt`, and checks that an extract of it imports as no edit.
    #[track_caller]
    pub fn mount_archive(&self, resources: &[Resource]) {
        self.mount_damaged_archive(resources, &[]);
    }

    /// Does the same for an archive in which `extract` must report these paths as damaged.
    /// The extract must still hold every file, or importing it would prove little.
    #[track_caller]
    pub fn mount_damaged_archive(&self, resources: &[Resource], damaged: &[&str]) {
        self.write("a.mhk", archive(resources));
        let code = if damaged.is_empty() { 0 } else { 1 };
        self.expect("relicfs extract a.mhk out", code, damaged);
        self.sh("relicfs import out a.mhk
            test ! -e a.mhk.orig
            relicfs mount a.mhk mnt
            names() { find $1 -type f ! -path '*/.relicfs/*' -printf '%P\\n' | sort; }
            same_output 'names out' 'names mnt'");
    }

    /// A resource of `a.mhk`, as ScummVM's extractor finds it.
    pub fn extracted(&self, tag: &str, id: u16) -> Vec<u8> {
        self.bytes(&format!(
            "rm -rf x; mkdir x; cd x; extract_mohawk ../a.mhk > /dev/null; cat *_{tag}_{id}.bin"
        ))
    }

    /// Checks with ImageMagick that two files show the same picture.
    #[track_caller]
    pub fn assert_alike(&self, one: &str, other: &str) {
        self.sh(&format!(
            "same_output 'convert {one} -depth 8 rgb:-' 'convert {other} -depth 8 rgb:-'
            same_output 'identify -format %w {one}' 'identify -format %w {other}'"
        ));
    }
}
