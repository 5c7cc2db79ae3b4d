//! Reads a mod's folder or zip. Mods come from strangers, so all names and sizes are checked first.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::manifest::{MANIFEST_FILE, Manifest, check_path, portable_path};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;
use crate::ops::walk::walk_error;
use crate::store::state::StateDir;
use crate::store::{self, Spool};
use crate::text::escaped;

/// A mod's files, which have been listed and not yet read.
pub struct Package {
    path: PathBuf,
    /// This is `None` for a folder.
    zip: Option<ZipArchive<BufReader<File>>>,
    /// The files by their paths, which start at the folder that holds the manifest.
    files: BTreeMap<String, PackageFile>,
}

#[derive(Clone, Copy)]
struct PackageFile {
    len: u64,
    index_in_zip: usize,
}

impl Package {
    pub fn open(path: &Path) -> Result<Self> {
        let mut package = Self { path: path.to_owned(), zip: None, files: BTreeMap::new() };
        package.list().at(path)?;
        Ok(package)
    }

    fn list(&mut self) -> Result<()> {
        let found = match self.path.metadata() {
            Ok(found) => found,
            Err(error) => return Err(Error::from(error).advise("give the mod's zip or folder")),
        };
        if found.is_dir() {
            self.list_folder()?;
        } else {
            self.list_zip()?;
        }
        let mut seen = HashSet::new();
        let mut bytes = 0u64;
        for (path, file) in &self.files {
            let is_new = seen.insert(path.to_lowercase());
            ensure!(is_new, invalid, "it holds {} twice, in other letter case", escaped(path));
            bytes = bytes.saturating_add(file.len);
        }
        limits::check_bytes("unpacked, it", bytes, limits::MOD_BYTES)
    }

    fn list_folder(&mut self) -> Result<()> {
        // This does not follow links.
        let walk = WalkDir::new(&self.path).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.map_err(walk_error)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let path =
                portable_path(entry.path().strip_prefix(&self.path).unwrap_or(entry.path()))?;
            check_is_plain_file(&path, entry.file_type().is_file())?;
            let len = entry.metadata().map_err(walk_error)?.len();
            self.files.insert(path, PackageFile { len, index_in_zip: 0 });
            check_count(self.files.len())?;
        }
        Ok(())
    }

    fn list_zip(&mut self) -> Result<()> {
        ensure!(self.path.metadata()?.is_file(), invalid, "a mod is a zip file or a folder");
        let zip = ZipArchive::new(BufReader::new(File::open(&self.path)?)).map_err(zip_error)?;
        check_count(zip.len())?;
        ensure!(!zip.has_duplicate_names(), invalid, "it holds two files of the same name");
        let mut files = BTreeMap::new();
        for index_in_zip in 0..zip.len() {
            let entry = zip.by_index_data(index_in_zip).map_err(zip_error)?;
            // Some Windows programs write their own separator.
            let name = entry.name().map_err(zip_error)?.replace('\\', "/");
            let path = name.trim_start_matches("./");
            check_is_plain_file(path, !entry.is_symlink())?;
            if path.is_empty() {
                continue;
            }
            check_path(path.trim_end_matches('/'))?;
            if !path.ends_with('/') && !path.starts_with("__MACOSX/") {
                let file = PackageFile { len: entry.size(), index_in_zip };
                let is_new = files.insert(path.to_owned(), file).is_none();
                ensure!(is_new, invalid, "it holds {} twice", escaped(path));
            }
        }
        self.zip = Some(zip);
        self.files = without_top_folder(files);
        Ok(())
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn manifest(&mut self) -> Result<Manifest> {
        let Some(&file) = self.files.get(MANIFEST_FILE) else {
            let error = Error::invalid(format_args!("it has no {MANIFEST_FILE}, so it is no mod"));
            return Err(error
                .advise("`relicfs import` takes a plain folder of files")
                .at(&self.path));
        };
        let mut read = || -> Result<Manifest> {
            limits::check_bytes("it", file.len, limits::SAVED_TEXT_BYTES)?;
            let Some(zip) = &mut self.zip else {
                return Manifest::parse(&store::blob_of(&self.path.join(MANIFEST_FILE))?);
            };
            let mut bytes = Vec::new();
            unpack(zip, file, &mut bytes)?;
            Manifest::parse(&bytes.into())
        };
        read().within(MANIFEST_FILE).at(&self.path)
    }

    /// Returns the content of these files. Those of a zip are unpacked into a spool.
    pub fn read<'a>(
        &mut self,
        paths: impl Iterator<Item = &'a String>,
        state_dir: &StateDir,
    ) -> Result<BTreeMap<String, Blob>> {
        let mut wanted = Vec::new();
        for path in paths {
            let Some(&file) = self.files.get(path) else {
                let cause =
                    format_args!("{MANIFEST_FILE} lists {}, but it is missing", escaped(path));
                let advice = "put the file back, or take its line out of the list";
                return Err(Error::invalid(cause).advise(advice).at(&self.path));
            };
            wanted.push((path, file));
        }

        let mut contents = BTreeMap::new();
        let Some(zip) = &mut self.zip else {
            for (path, _) in wanted {
                contents.insert(path.clone(), store::unopened_blob_of(&self.path.join(path))?);
            }
            return Ok(contents);
        };
        let mut rest = Spool::on(state_dir).capture(|out| {
            for &(path, file) in &wanted {
                unpack(zip, file, out).within(escaped(path)).at(&self.path)?;
            }
            Ok(())
        })?;
        for (path, file) in wanted {
            contents.insert(path.clone(), rest.slice(0..file.len));
            rest = rest.after(file.len);
        }
        Ok(contents)
    }
}

fn check_is_plain_file(path: &str, is_plain: bool) -> Result<()> {
    ensure!(is_plain, invalid, "{} is a link or a device; a mod holds plain files", escaped(path));
    Ok(())
}

fn check_count(files: usize) -> Result<()> {
    let most = limits::MOD_FILES;
    ensure!(files <= most, too_large, "it holds more than {most} files, which is the limit");
    Ok(())
}

/// Takes away the one folder that holds everything. A zip has one if a file manager or a git host
/// made it from a mod's folder.
fn without_top_folder(files: BTreeMap<String, PackageFile>) -> BTreeMap<String, PackageFile> {
    let Some((top, _)) = files.keys().next().and_then(|path| path.split_once('/')) else {
        return files;
    };
    let top = format!("{top}/");
    let has_manifest = files.contains_key(&format!("{top}{MANIFEST_FILE}"));
    if !has_manifest || !files.keys().all(|path| path.starts_with(&top)) {
        return files;
    }
    files.into_iter().map(|(path, file)| (path[top.len()..].to_owned(), file)).collect()
}

/// Unpacks one file, and stops as soon as it is longer than the zip says.
fn unpack(
    zip: &mut ZipArchive<BufReader<File>>,
    file: PackageFile,
    out: &mut (impl io::Write + ?Sized),
) -> Result<()> {
    let reader = zip.by_index(file.index_in_zip).map_err(zip_error)?;
    let len = io::copy(&mut reader.take(file.len + 1), out).map_err(|it| zip_error(it.into()))?;
    ensure!(len == file.len, invalid, "its size is not the one that the zip states");
    Ok(())
}

pub fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => error.into(),
        error => {
            let cause = format!("the zip cannot be read ({})", escaped(error.to_string()));
            Error::invalid(cause).advise("download it again, or unpack it and give the folder")
        }
    }
}
