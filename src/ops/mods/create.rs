//! Writes a game's edits as a mod.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{System, ZipWriter};

use super::collect::{Selection, collect};
use super::manifest::{FIRST_FORMAT, MANIFEST_FILE, Manifest, PATCHES_FORMAT, portable_path};
use super::package::{Package, zip_error};
use super::parts::{ModPart, ModPath};
use super::release::DEFAULT_NAME_PREFIX;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::limits;
use crate::media::json::Int;
use crate::store::TempFile;
use crate::store::filesystem::{self, folder_of};
use crate::tree::{Source, game_check};

/// What the author asks for. A text that is `None` stays as the mod has it.
pub struct CreateRequest<'a> {
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    /// Returns whether a path of the tree belongs in the mod, or leads to one that does.
    pub is_wanted: &'a dyn Fn(&Path) -> bool,
    /// Whether a mod with no changes may replace one that has some.
    pub force: bool,
}

/// What [`create`] wrote.
pub struct Created {
    pub manifest: Manifest,
    /// The files that the mod had, and that the game no longer differs in.
    pub withdrawn: Vec<String>,
    /// Where the earlier versions of replaced and withdrawn files are kept.
    pub kept: Option<PathBuf>,
}

type Files = BTreeMap<String, Blob>;

/// Writes the mod at `path`, which is a zip if its name says so and otherwise a folder.
pub fn create(source: &Source, path: &Path, request: CreateRequest) -> Result<Created> {
    let state_dir = source.context().state_dir();
    let mut old_manifest = None;
    let mut old_files = Files::new();
    let mut old_names = BTreeMap::new();
    let mut root = String::new();
    let mut files_beside = Files::new();
    if filesystem::metadata(path).at(path)?.is_some() {
        let mut package = Package::open_for_writing(path)?;
        let paths = Vec::from_iter(package.paths().cloned());
        old_files = package.read(paths.iter(), state_dir)?;
        files_beside = package.read_others(state_dir)?;
        root = package.root().to_owned();
        if package.has_manifest() {
            let manifest = package.manifest()?;
            old_names.extend(manifest.saved_paths().map(|it| (it.clone(), package.file_for(it))));
            for note in manifest.notes() {
                source.context().journal().add(note.at(&package.manifest_path()));
            }
            old_manifest = Some(manifest);
        }
    }

    let own_name = request.name.as_deref().or(old_manifest.as_ref().map(|old| &*old.name));
    let parts = collect(source, &Selection { is_wanted: request.is_wanted, own_name })?;
    let (mut manifest, mut files) = describe(source, parts)?;
    for problem in game_check::problems_since_original(source)?.new {
        source.context().journal().add(problem.note().at(&problem.path));
    }
    let mut is_garbled = false;
    if let Some(old) = old_manifest {
        if manifest.originals.is_empty() && !old.originals.is_empty() && !request.force {
            let error =
                Error::invalid("the game has no edits for this mod, so it would become empty");
            return Err(error
                .advise("give the --overlay that has your edits, or --force")
                .at(path));
        }
        is_garbled = old.is_garbled;
        manifest.name = old.name;
        manifest.version = old.version;
        manifest.description = old.description;
        manifest.unknown = old.unknown;
    }
    manifest.name = request.name.unwrap_or(manifest.name);
    manifest.version = request.version.or(manifest.version);
    manifest.description = request.description.or(manifest.description);
    let manifest_file = manifest.render();
    if is_garbled && String::from_utf8_lossy(&manifest_file.bytes()?).contains('\u{fffd}') {
        let error =
            Error::invalid(format_args!("writing {MANIFEST_FILE} again would lose letters"));
        return Err(error.advise("save it as UTF-8 first").at(path));
    }

    // A frame may also have become a patch, or have ceased to be one.
    let mut withdrawn = Vec::new();
    let mut obsolete = Vec::new();
    for (path, name) in old_names {
        if old_files.contains_key(&name) && !files.contains_key(&name) {
            obsolete.push(name);
            if !manifest.originals.contains_key(&path) || manifest.removals.contains(&path) {
                withdrawn.push(path);
            }
        }
    }
    obsolete.sort();

    // The author may have edited these by hand, and may have no other copy.
    let mut lost = Files::new();
    for (path, old) in &old_files {
        let is_lost = match files.get(path) {
            Some(new) => !new.same_as(old)?,
            None => obsolete.binary_search(path).is_ok(),
        };
        if is_lost {
            lost.insert(path.clone(), old.clone());
        }
    }
    let kept = keep(source, path, &lost)?;

    files.insert(MANIFEST_FILE.into(), manifest_file);
    if is_zip(path)? {
        old_files.retain(|path, _| obsolete.binary_search(path).is_err());
        let mut all = files_beside;
        for (name, content) in old_files.into_iter().chain(files) {
            all.insert(format!("{root}{name}"), content);
        }
        write_zip(path, &all).at(path)?;
    } else {
        write_folder(path, &files, &old_files, &obsolete)?;
    }
    Ok(Created { manifest, withdrawn, kept })
}

/// Returns the manifest of the mod at `path`, if there is a mod already.
pub fn existing_manifest(path: &Path) -> Result<Option<Manifest>> {
    if filesystem::metadata(path).at(path)?.is_none() {
        return Ok(None);
    }
    let mut package = Package::open_for_writing(path)?;
    if package.has_manifest() { package.manifest().map(Some) } else { Ok(None) }
}

fn is_zip(path: &Path) -> Result<bool> {
    Ok(match filesystem::metadata(path).at(path)? {
        Some(found) => found.is_file(),
        None => path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip")),
    })
}

/// Returns the manifest and the files of a mod that has these parts.
fn describe(source: &Source, parts: Vec<ModPart>) -> Result<(Manifest, Files)> {
    let mut manifest = Manifest {
        format: Int(FIRST_FORMAT),
        name: String::new(),
        version: None,
        description: None,
        encoding: source.context().options().encoding,
        file: None,
        removals: Default::default(),
        originals: Default::default(),
        unknown: Default::default(),
        is_garbled: false,
    };
    let mut files = Files::new();
    let mut edited = Vec::new();
    for ModPart { container, paths } in parts {
        let context = container.context();
        let name = portable_path(context.file_name())?;
        if context.path() == Path::new("") {
            manifest.file = Some(name.clone());
        }
        edited.push(name);
        for ModPath { inner, file_name, original, content } in paths {
            let spelled = portable_path(&context.path_of(&inner))?;
            if file_name != inner {
                manifest.format = Int(PATCHES_FORMAT);
            }
            if let Some(content) = content {
                files.insert(portable_path(&context.path_of(&file_name))?, content);
            } else {
                manifest.removals.insert(spelled.clone());
            }
            manifest.originals.insert(spelled, original);
        }
    }
    limits::check_bytes("the mod", files.values().map(Blob::len).sum(), limits::MOD_BYTES)?;
    if files.len() >= limits::MOD_FILES {
        let cause = format_args!("a mod holds at most {} files", limits::MOD_FILES);
        return Err(Error::too_large(cause).advise("make one for each archive or movie"));
    }
    // The name does not come from the zip's own, so that the same edits give the same zip.
    manifest.name = match &edited[..] {
        [] => "No changes".into(),
        [only] => format!("{DEFAULT_NAME_PREFIX}{only}"),
        [first, rest @ ..] => format!("{DEFAULT_NAME_PREFIX}{first} and {} more", rest.len()),
    };
    Ok((manifest, files))
}

/// Keeps files as one zip in the state folder, and returns its path.
fn keep(source: &Source, mod_path: &Path, files: &Files) -> Result<Option<PathBuf>> {
    if files.is_empty() {
        return Ok(None);
    }
    let name = Path::new(mod_path.file_name().unwrap_or("mod".as_ref())).with_extension("zip");
    let kept = source.context().state_dir().new_file("replaced", &name)?;
    write_zip(&kept, files).at(&kept)?;
    Ok(Some(kept))
}

/// Writes a zip that depends on nothing but the files: it has no times, owners or host system.
fn write_zip(path: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let file = TempFile::beside(path)?;
    file.write(|out| {
        let mut zip = ZipWriter::new(out);
        let options = SimpleFileOptions::DEFAULT.system(System::Unix).unix_permissions(0o644);
        for (name, content) in files {
            zip.start_file(name, options).map_err(zip_error)?;
            content.write_to(&mut zip)?;
        }
        zip.finish().map_err(zip_error)?;
        Ok(())
    })?;
    file.handle().sync_all()?;
    file.install()
}

fn write_folder(folder: &Path, files: &Files, old: &Files, obsolete: &[String]) -> Result<()> {
    for path in files.keys() {
        for name in path.split('/') {
            filesystem::check_name(name.as_ref()).at(Path::new(path))?;
        }
    }
    for name in obsolete {
        let path = folder.join(name);
        fs::remove_file(&path).at(&path)?;
        for parent in path.ancestors().skip(1).take_while(|parent| *parent != folder) {
            // This fails for a folder that is not empty, which is to stay.
            let _ = fs::remove_dir(parent);
        }
    }
    for (name, content) in files {
        if let Some(old) = old.get(name)
            && old.same_as(content)?
        {
            continue;
        }
        let path = folder.join(name);
        fs::create_dir_all(folder_of(&path)).at(&path)?;
        let file = TempFile::beside(&path)?;
        file.write(|out| out.write_blob(content)).at(&path)?;
        file.install()?;
    }
    Ok(())
}
