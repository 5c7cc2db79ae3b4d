//! Reads a mod's folder or zip. Mods come from strangers, so all names and sizes are checked first.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::manifest::{MANIFEST_FILE, Manifest, check_path};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;
use crate::media::patch;
use crate::ops::extract_record::record_key;
use crate::ops::walk::walk_error;
use crate::store::filesystem::{folder_of, with_slashes};
use crate::store::other_formats;
use crate::store::state::StateDir;
use crate::store::{self, Spool};
use crate::text::escaped;

/// A mod's files, which have been listed and not yet read.
pub struct Package {
    path: PathBuf,
    /// This is `None` for a folder.
    zip: Option<ZipArchive<BufReader<File>>>,
    /// The folder inside it that holds the manifest. This is empty, or ends with a slash.
    root: String,
    /// The files by their paths from that folder.
    files: BTreeMap<String, PackageFile>,
    /// The files that lie beside that folder, by their whole paths.
    others: BTreeMap<String, PackageFile>,
}

#[derive(Clone, Copy)]
struct PackageFile {
    len: u64,
    /// This is false for a link or a device.
    is_plain: bool,
    index_in_zip: usize,
}

impl Package {
    /// Opens a zip or a folder that has a mod at any depth. The mod's manifest stands for its folder.
    pub fn open(path: &Path) -> Result<Self> {
        let is_manifest = path.file_name().is_some_and(|name| name == MANIFEST_FILE);
        Self::open_at(if is_manifest { folder_of(path) } else { path }, true)
    }

    /// Opens a mod that is to be written again. A folder's manifest must then be at its top.
    pub fn open_for_writing(path: &Path) -> Result<Self> {
        Self::open_at(path, !path.is_dir())
    }

    fn open_at(path: &Path, looks_deeper: bool) -> Result<Self> {
        let mut package = Self {
            path: path.to_owned(),
            zip: None,
            root: String::new(),
            files: BTreeMap::new(),
            others: BTreeMap::new(),
        };
        package.list(looks_deeper).at(path)?;
        Ok(package)
    }

    fn list(&mut self, looks_deeper: bool) -> Result<()> {
        let found = match self.path.metadata() {
            Ok(found) => found,
            Err(error) => return Err(Error::from(error).advise("give the mod's zip or folder")),
        };
        let all = if found.is_dir() { self.list_folder()? } else { self.list_zip()? };
        if looks_deeper {
            self.root = find_root(&all)?;
        }
        let mut seen = HashSet::new();
        let mut bytes = 0u64;
        for (path, file) in all {
            let Some(path) = path.strip_prefix(&self.root) else {
                self.others.insert(path, file);
                continue;
            };
            let name = escaped(path);
            check_path(path)?;
            ensure!(
                file.is_plain,
                invalid,
                "{name} is a link or a device; a mod holds plain files"
            );
            let is_new = seen.insert(path.to_lowercase());
            ensure!(is_new, invalid, "it holds {name} twice, in other letter case");
            bytes = bytes.saturating_add(file.len);
            self.files.insert(path.to_owned(), file);
        }
        limits::check_bytes("unpacked, it", bytes, limits::MOD_BYTES)
    }

    fn list_folder(&self) -> Result<BTreeMap<String, PackageFile>> {
        let mut files = BTreeMap::new();
        // This does not follow links.
        let walk = WalkDir::new(&self.path).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.map_err(walk_error)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let path = record_key(entry.path().strip_prefix(&self.path).unwrap_or(entry.path()));
            let len = entry.metadata().map_err(walk_error)?.len();
            let is_plain = entry.file_type().is_file();
            files.insert(path, PackageFile { len, is_plain, index_in_zip: 0 });
            check_count(files.len())?;
        }
        Ok(files)
    }

    fn list_zip(&mut self) -> Result<BTreeMap<String, PackageFile>> {
        ensure!(self.path.metadata()?.is_file(), invalid, "a mod is a zip file or a folder");
        if let Some(format) = other_formats::identify_packed(&store::blob_of(&self.path)?)? {
            let error = Error::unsupported(format_args!("it is {}, and no zip", format.name));
            return Err(error.advise("unpack it, and give the folder"));
        }
        let zip = ZipArchive::new(BufReader::new(File::open(&self.path)?)).map_err(zip_error)?;
        check_count(zip.len())?;
        ensure!(!zip.has_duplicate_names(), invalid, "it holds two files of the same name");
        let mut files = BTreeMap::new();
        for index_in_zip in 0..zip.len() {
            let entry = zip.by_index_data(index_in_zip).map_err(zip_error)?;
            // Some Windows programs write their own separator.
            let name = entry.name().map_err(zip_error)?.replace('\\', "/");
            let path = name.trim_start_matches("./");
            if path.is_empty() {
                continue;
            }
            check_path(path.trim_end_matches('/'))?;
            if !path.ends_with('/') && !path.starts_with("__MACOSX/") {
                let file =
                    PackageFile { len: entry.size(), is_plain: !entry.is_symlink(), index_in_zip };
                let is_new = files.insert(path.to_owned(), file).is_none();
                ensure!(is_new, invalid, "it holds {} twice", escaped(path));
            }
        }
        self.zip = Some(zip);
        Ok(files)
    }

    /// Returns the folder inside it that holds the mod. This is empty, or ends with a slash.
    pub fn root(&self) -> &str {
        &self.root
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    pub fn has_manifest(&self) -> bool {
        self.files.contains_key(MANIFEST_FILE)
    }

    /// Returns the name of the mod's file for a path of the game. That may be a patch.
    pub fn file_for(&self, path: &str) -> String {
        match patch::patch_path(path) {
            Some(patch) if self.files.contains_key(&patch) => patch,
            _ => path.to_owned(),
        }
    }

    /// Returns where messages say that the manifest is.
    pub fn manifest_path(&self) -> PathBuf {
        with_slashes(self.path.join(&self.root).join(MANIFEST_FILE))
    }

    pub fn manifest(&mut self) -> Result<Manifest> {
        let Some(&file) = self.files.get(MANIFEST_FILE) else {
            let error = Error::invalid(format_args!("it has no {MANIFEST_FILE}, so it is no mod"));
            return Err(error
                .advise(
                    "give the mod before the game; `relicfs import` takes a plain folder of files",
                )
                .at(&self.path));
        };
        let on_disk = self.manifest_path();
        let mut read = || -> Result<Manifest> {
            limits::check_bytes("it", file.len, limits::SAVED_TEXT_BYTES)?;
            let Some(zip) = &mut self.zip else {
                return Manifest::parse(&store::blob_of(&on_disk)?);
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
            wanted.push((path.clone(), file));
        }
        self.unpack_all(wanted, state_dir)
    }

    /// Returns the files of a zip that lie beside the mod's folder.
    pub fn read_others(&mut self, state_dir: &StateDir) -> Result<BTreeMap<String, Blob>> {
        let bytes = self.others.values().fold(0u64, |sum, file| sum.saturating_add(file.len));
        limits::check_bytes("unpacked, it", bytes, limits::MOD_BYTES).at(&self.path)?;
        self.unpack_all(Vec::from_iter(self.others.clone()), state_dir)
    }

    fn unpack_all(
        &mut self,
        wanted: Vec<(String, PackageFile)>,
        state_dir: &StateDir,
    ) -> Result<BTreeMap<String, Blob>> {
        let mut contents = BTreeMap::new();
        let Some(zip) = &mut self.zip else {
            for (path, _) in wanted {
                let content = store::unopened_blob_of(&self.path.join(&self.root).join(&path))?;
                contents.insert(path, content);
            }
            return Ok(contents);
        };
        let mut rest = Spool::on(state_dir).capture(|out| {
            for (path, file) in &wanted {
                unpack(zip, *file, out).within(escaped(path)).at(&self.path)?;
            }
            Ok(())
        })?;
        for (path, file) in wanted {
            contents.insert(path, rest.slice(0..file.len));
            rest = rest.after(file.len);
        }
        Ok(contents)
    }
}

fn check_count(files: usize) -> Result<()> {
    let most = limits::MOD_FILES;
    ensure!(files <= most, too_large, "it holds more than {most} files, which is the limit");
    Ok(())
}

/// Returns the folder that holds the manifest. One at the top is meant, whatever lies deeper.
fn find_root(files: &BTreeMap<String, PackageFile>) -> Result<String> {
    let mut roots = Vec::new();
    for path in files.keys() {
        match path.strip_suffix(MANIFEST_FILE) {
            Some("") => return Ok(String::new()),
            Some(root) if root.ends_with('/') => roots.push(root),
            _ => {}
        }
    }
    if let [first, second, ..] = roots[..] {
        let cause =
            format!("it holds several mods, such as {} and {}", escaped(first), escaped(second));
        return Err(Error::invalid(cause).advise("give the folder of one, after unpacking any zip"));
    }
    Ok(roots.concat())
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

/// Says in plain words why a zip cannot be read.
pub fn zip_error(error: ZipError) -> Error {
    let unpack_it = "unpack it, and give the folder";
    match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => error.into(),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            Error::unsupported("the zip has a password").advise(unpack_it)
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported("the zip is packed in a way that relicfs does not read")
                .advise(unpack_it)
        }
        _ => Error::invalid("it is no zip, or one that is damaged or cut short")
            .advise("download it again"),
    }
}
