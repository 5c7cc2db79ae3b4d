//! The kernel's list of relicfs mounts.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub struct Mount {
    pub source: PathBuf,
    pub point: PathBuf,
    owner: Option<u32>,
}

/// Touches none of them, so a dead one cannot fail it or make it wait.
pub fn list() -> Vec<Mount> {
    table().split(|&byte| byte == b'\n').filter_map(parse).collect()
}

/// Those that this user made.
pub fn own() -> impl Iterator<Item = Mount> {
    list().into_iter().filter(|mount| mount.owner == Some(rustix::process::getuid().as_raw()))
}

/// Whether a filesystem of any type is mounted there.
pub fn is_mount_point(path: &Path) -> bool {
    let point = |line: &[u8]| line.split(|&byte| byte == b' ').nth(1).map(unescape);
    table().split(|&byte| byte == b'\n').filter_map(point).any(|point| point == path)
}

fn table() -> Vec<u8> {
    std::fs::read("/proc/self/mounts").unwrap_or_default()
}

fn parse(line: &[u8]) -> Option<Mount> {
    let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
    let [source, point, b"fuse.relicfs", options, ..] = fields[..] else { return None };
    let options = String::from_utf8_lossy(options);
    let owner = options.split(',').find_map(|option| option.strip_prefix("user_id=")?.parse().ok());
    Some(Mount { source: unescape(source), point: unescape(point), owner })
}

/// Spaces and the like are written as three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
