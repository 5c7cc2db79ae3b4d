//! Writes a game's edits as a mod.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{System, ZipWriter};

use super::manifest::{FORMAT, MANIFEST_FILE, Manifest, portable_path};
use super::package::{Package, zip_error};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::limits::{self, MIB};
use crate::media::file_info::MediaInfo;
use crate::ops::extract::warn_of_hidden_changes;
use crate::ops::listing::{ListedFile, list};
use crate::store::filesystem::{self, folder_of};
use crate::store::{Spool, TempFile};
use crate::tree::diff::{Difference, diff_each};
use crate::tree::edit::ChangeKind;
use crate::tree::paths::container_of;
use crate::tree::{Source, game_check};
use crate::warning::{Note, WarningKind};

/// What the author says about a mod. What is `None` stays as the mod has it.
pub struct Details {
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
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
pub fn create(source: &Source, path: &Path, details: Details) -> Result<Created> {
    let old_manifest = existing_manifest(path)?;
    let mut old_files = Files::new();
    if filesystem::metadata(path).at(path)?.is_some() {
        let mut package = Package::open(path)?;
        let paths = Vec::from_iter(package.paths().cloned());
        old_files = package.read(paths.iter(), source.context().state_dir())?;
    }

    let (mut manifest, mut files) = collect_edits(source)?;
    for problem in game_check::problems_since_original(source)?.new {
        source.context().journal().add(problem.note().at(&problem.path));
    }
    let mut withdrawn = Vec::new();
    if let Some(old) = old_manifest {
        for path in old.saved_paths() {
            if !files.contains_key(path) && old_files.contains_key(path) {
                withdrawn.push(path.clone());
            }
        }
        manifest.name = old.name;
        manifest.version = old.version;
        manifest.description = old.description;
    }
    manifest.name = details.name.unwrap_or(manifest.name);
    manifest.version = details.version.or(manifest.version);
    manifest.description = details.description.or(manifest.description);

    // The author may have edited these by hand, and may have no other copy.
    let mut lost = Files::new();
    for (path, old) in &old_files {
        let is_lost = match files.get(path) {
            Some(new) => !new.same_as(old)?,
            None => withdrawn.binary_search(path).is_ok(),
        };
        if is_lost {
            lost.insert(path.clone(), old.clone());
        }
    }
    let kept = keep(source, path, &lost)?;

    files.insert(MANIFEST_FILE.into(), manifest.render());
    if is_zip(path)? {
        old_files.retain(|path, _| withdrawn.binary_search(path).is_err());
        old_files.extend(files);
        write_zip(path, &old_files).at(path)?;
    } else {
        write_folder(path, &files, &old_files, &withdrawn)?;
    }
    Ok(Created { manifest, withdrawn, kept })
}

/// Returns the manifest of the mod at `path`, if there is a mod already.
pub fn existing_manifest(path: &Path) -> Result<Option<Manifest>> {
    if filesystem::metadata(path).at(path)?.is_none() {
        return Ok(None);
    }
    let mut package = Package::open(path)?;
    if package.contains(MANIFEST_FILE) { package.manifest().map(Some) } else { Ok(None) }
}

fn is_zip(path: &Path) -> Result<bool> {
    Ok(match filesystem::metadata(path).at(path)? {
        Some(found) => found.is_file(),
        None => path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip")),
    })
}

/// Returns the manifest and the files for all that differs from the originals.
fn collect_edits(source: &Source) -> Result<(Manifest, Files)> {
    let mut manifest = Manifest {
        format: FORMAT,
        name: String::new(),
        version: None,
        description: None,
        encoding: source.context().options().encoding,
        file: None,
        removals: Default::default(),
        originals: Default::default(),
    };
    let mut files = Files::new();
    let mut edited = Vec::new();
    let mut spool = Spool::on(source.context().state_dir());
    for differences in diff_each(source) {
        let differences = differences?;
        let mut listed = Vec::new();
        let Some(first) = differences.first() else { continue };
        let (container, _) = container_of(source, &first.path)?;
        let original = container.original()?.ok_or_else(Error::not_found)?;
        let name = portable_path(container.context().file_name())?;
        if container.context().path() == Path::new("") {
            manifest.file = Some(name.clone());
        }
        edited.push(name);

        for Difference { path, change } in &differences {
            let spelled = portable_path(path)?;
            if *change == ChangeKind::Removed {
                manifest.removals.insert(spelled.clone());
            } else if source.entry(path)?.is_some_and(|entry| entry.is_folder()) {
                // This is a bank with the same images, compressed another way.
                continue;
            } else {
                for file in list(source, std::slice::from_ref(path)) {
                    let file = file?;
                    files.insert(spelled.clone(), content_of(source, &file, &mut spool).at(path)?);
                    listed.push(file);
                }
            }
            let (_, inner) = container_of(source, path)?;
            manifest.originals.insert(spelled, original.view.digest_at(inner).at(path)?);
        }
        if !listed.is_empty() {
            warn_of_hidden_changes(&listed, |file| Ok(files[&portable_path(&file.path)?].clone()))?;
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
        [only] => format!("Changes to {only}"),
        [first, rest @ ..] => format!("Changes to {first} and {} more", rest.len()),
    };
    Ok((manifest, files))
}

fn content_of(source: &Source, file: &ListedFile, spool: &mut Spool) -> Result<Blob> {
    let content = file.entry.asset()?.compact()?;
    let is_movie = matches!(file.info.detail, MediaInfo::Movie { .. });
    if is_movie || file.info.extension == "mov" {
        let warning = format!(
            "the mod holds this whole movie ({:.1} MiB); share it only if you have the right to",
            content.len() as f64 / MIB as f64
        );
        let note = Note::new(WarningKind::WholeMovie, warning).with_amount(content.len() as usize);
        source.context().journal().add(note.at(&file.path));
    }
    // A picture has been encoded in memory. Anything else is read when it is written.
    if file.info.picture_info().is_some() { spool.push(&content.bytes()?) } else { Ok(content) }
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

fn write_folder(folder: &Path, files: &Files, old: &Files, withdrawn: &[String]) -> Result<()> {
    for path in files.keys() {
        for name in path.split('/') {
            filesystem::check_name(name.as_ref()).at(Path::new(path))?;
        }
    }
    for name in withdrawn {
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
