//! Reads the kernel's list of mounts.

#[cfg(feature = "mount")]
use std::path::Path;
use std::path::PathBuf;

use super::filesystem::if_exists;
use super::system;
use crate::error::{ErrorContext, Result};

pub struct Mount {
    pub source: PathBuf,
    pub point: PathBuf,
    #[cfg_attr(not(feature = "mount"), expect(dead_code))]
    owner: Option<u32>,
}

/// Lists the relicfs mounts. It touches none of them, so a dead one cannot make it fail or wait.
pub fn list() -> Result<Vec<Mount>> {
    Ok(table()?.split(|&byte| byte == b'\n').filter_map(parse).collect())
}

/// Lists the relicfs mounts that this user made.
#[cfg(feature = "mount")]
pub fn own() -> Result<Vec<Mount>> {
    let mut mounts = list()?;
    mounts.retain(|mount| mount.owner == Some(system::real_user()));
    Ok(mounts)
}

/// Returns whether a filesystem of any type is mounted there.
#[cfg(feature = "mount")]
pub fn is_mount_point(path: &Path) -> Result<bool> {
    let point = |line: &[u8]| line.split(|&byte| byte == b' ').nth(1).map(unescape);
    Ok(table()?.split(|&byte| byte == b'\n').filter_map(point).any(|point| point == path))
}

/// Reads the table, which is empty where there is no `/proc`.
fn table() -> Result<Vec<u8>> {
    let Some(path) = system::MOUNT_TABLE else { return Ok(Vec::new()) };
    Ok(if_exists(std::fs::read(path)).within(path)?.unwrap_or_default())
}

fn parse(line: &[u8]) -> Option<Mount> {
    let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
    let [source, point, b"fuse.relicfs", options, ..] = fields[..] else { return None };
    let options = String::from_utf8_lossy(options);
    let owner = options.split(',').find_map(|option| option.strip_prefix("user_id=")?.parse().ok());
    Some(Mount { source: unescape(source), point: unescape(point), owner })
}

/// Decodes a path of the table, where a space or the like is a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    system::path_from_bytes(path)
}
