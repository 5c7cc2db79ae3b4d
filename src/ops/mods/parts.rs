//! Splits a mod into one part for each container, and finds that container in the player's game.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest::{MANIFEST_FILE, Manifest};
use super::package::Package;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::text::escaped;
use crate::tree::{Container, Source};

/// One path that a mod changes.
pub struct ModPath {
    /// The path inside its container.
    pub inner: String,
    /// The path that its file is saved at. This is another if the file is a patch.
    pub file_name: String,
    /// The digest of its original content, or `None` if the mod adds it.
    pub original: Option<String>,
    /// The mod's file, or `None` if the mod removes it.
    pub content: Option<Blob>,
}

/// What a mod changes in one container.
pub struct ModPart {
    pub container: Arc<Container>,
    pub paths: Vec<ModPath>,
}

pub struct SplitMod {
    pub parts: Vec<ModPart>,
    /// The paths whose container the game does not have.
    pub paths_without_container: Vec<PathBuf>,
    /// A checksum of all the mod's paths and files.
    pub checksum: String,
}

pub fn split(source: &Source, package: &mut Package, manifest: &Manifest) -> Result<SplitMod> {
    let mut names = BTreeMap::new();
    for path in manifest.saved_paths() {
        names.insert(path, package.file_for(path));
    }
    let mut contents = package.read(names.values(), source.context().state_dir())?;
    let mut finder = ContainerFinder::new(source, manifest)?;
    let mut parts = BTreeMap::new();
    let mut paths_without_container = Vec::new();
    let mut checksum = crc32fast::Hasher::new();
    for (path, original) in &manifest.originals {
        let name = names.get(path).unwrap_or(path);
        let content = contents.remove(name);
        checksum.update(name.as_bytes());
        if let Some(content) = &content {
            checksum.update(&content.crc32()?.to_be_bytes());
        }
        let Some((container, inner)) = finder.find(path)? else {
            paths_without_container.push(finder.with_file_name(path).into());
            continue;
        };
        let key = container.context().path().to_owned();
        let part = parts.entry(key).or_insert(ModPart { container, paths: Vec::new() });
        let file_name = name[path.len() - inner.len()..].to_owned();
        part.paths.push(ModPath { inner, file_name, original: original.clone(), content });
    }

    let used = HashSet::<&String>::from_iter(names.values().chain(&manifest.removals));
    // A resource that was added by hand has no digest, and passing over it would hide the mistake.
    for path in package.paths() {
        if !used.contains(path)
            && let Some((container, inner)) = finder.find(path)?
            && container.version()?.view.target(&inner)?.is_some()
        {
            let cause = format_args!("the mod has {}, but {MANIFEST_FILE} lacks it", escaped(path));
            return Err(Error::invalid(cause).advise(
                "its author should `relicfs import` the folder, and run `relicfs mod create` again",
            ));
        }
    }
    let checksum = format!("{:08x}", checksum.finalize());
    Ok(SplitMod { parts: parts.into_values().collect(), paths_without_container, checksum })
}

/// A container's path, and the result of opening it.
type Candidate = (PathBuf, Result<Arc<Container>>);

struct ContainerFinder<'a> {
    /// The game's containers, by their file names in lower case.
    by_name: HashMap<String, Vec<Candidate>>,
    /// The same containers, by their names in lower case and cut to a disc's 8.3 form.
    by_short_name: HashMap<String, Vec<Candidate>>,
    file: Option<&'a str>,
    /// The mod's own spelling of each container that has been found.
    spellings: HashMap<PathBuf, String>,
}

impl<'a> ContainerFinder<'a> {
    fn new(source: &Source, manifest: &'a Manifest) -> Result<Self> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let file = manifest.file.as_deref();
        let mut by_short_name = HashMap::<_, Vec<_>>::new();
        for container in source.containers() {
            // A container that does not open matters only if the mod needs it.
            let path = match &container {
                Ok(container) => container.context().path(),
                Err(error) => error.path().ok_or_else(|| error.clone())?,
            };
            let name = match file {
                // The player has named the one file, which need not have the author's name for it.
                Some(name) if path == Path::new("") => name.to_lowercase(),
                _ => source.volume().file_name(path).to_string_lossy().to_lowercase(),
            };
            let candidate = (path.to_owned(), container);
            by_short_name.entry(short_name(&name)).or_default().push(candidate.clone());
            by_name.entry(name).or_default().push(candidate);
        }
        Ok(Self { by_name, by_short_name, file, spellings: HashMap::new() })
    }

    fn with_file_name(&self, path: &str) -> String {
        self.file.map_or(path.to_owned(), |file| format!("{file}/{path}"))
    }

    /// Returns the container that a mod's path lies in, and the rest of the path.
    fn find(&mut self, path: &str) -> Result<Option<(Arc<Container>, String)>> {
        let path = self.with_file_name(path);
        for (slash, _) in path.match_indices('/') {
            let spelled = &path[..slash];
            let inner = &path[slash + 1..];
            let name = spelled.rsplit('/').next().unwrap_or(spelled).to_lowercase();
            // A disc may have cut a name that an installed game has in full. Either can be the mod's.
            let same_name = self.by_name.get(&name);
            let longer_name = self.by_short_name.get(&name);
            let shorter_name = self.by_name.get(&short_name(&name));
            let Some(candidates) = same_name.or(longer_name).or(shorter_name) else { continue };
            let best = candidates.iter().map(|(path, _)| likeness(path, spelled)).max();
            let closest: Vec<_> = candidates
                .iter()
                .filter(|(path, _)| Some(likeness(path, spelled)) == best)
                .collect();
            let [(found, container)] = closest[..] else {
                let paths: Vec<_> = closest.iter().map(|(path, _)| escaped(path)).collect();
                let cause = format_args!("{} could be {}", escaped(spelled), paths.join(" or "));
                return Err(
                    Error::invalid(cause).advise("give the folder that holds the right one")
                );
            };
            let first = self.spellings.entry(found.clone()).or_insert_with(|| spelled.to_owned());
            ensure!(
                first == spelled,
                invalid,
                "the mod changes both {} and {}, and this game has only one of that name",
                escaped(first),
                escaped(spelled)
            );
            return Ok(Some((container.clone()?, inner.to_owned())));
        }
        Ok(None)
    }
}

/// Cuts a file's name to eight characters and an extension of three, as plain ISO 9660 does.
fn short_name(name: &str) -> String {
    let Some((stem, extension)) = name.rsplit_once('.') else { return name.to_owned() };
    format!("{stem:.8}.{extension:.3}")
}

/// Ranks how well a container's path fits the mod's spelling. The very same path is best. Then
/// come those that end in the most of the same names, and then those with no further folder.
fn likeness(path: &Path, spelled: &str) -> (bool, usize, bool) {
    let pairs = path.iter().rev().zip(spelled.rsplit('/'));
    let shared = pairs.take_while(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs)).count();
    let is_whole = shared == path.iter().count() && shared == spelled.split('/').count();
    (path == Path::new(spelled), shared, is_whole)
}
