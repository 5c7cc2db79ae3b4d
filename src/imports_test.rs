//! Checks that imports point down the table in `docs/architecture.md`, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A module's path below the crate, such as `["tree", "cache"]`.
type Module = Vec<String>;

fn project_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Reads every module that is not a test, without its comments and its own tests.
fn read_modules(folder: &Path, parent: &Module, modules: &mut BTreeMap<Module, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.clone();
        if name != "mod" {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if !name.ends_with("_test") && !["testing", "manual", "lib", "main"].contains(&name)
        {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            modules.insert(module, lines.collect::<Vec<_>>().join("\n"));
        }
    }
}

/// Returns the paths that start with `crate` or `super` in a module's code, made absolute.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let mut paths = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        let rest = &code[start..];
        let end = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').unwrap();
        let mut path = module.clone();
        for name in rest[..end].split("::") {
            match name {
                "crate" => path.clear(),
                "super" => {
                    path.pop();
                }
                "" => {}
                name => path.push(name.to_owned()),
            }
        }
        if let Some(group) = rest[end..].strip_prefix('{') {
            for item in group[..group.find('}').unwrap()].split(',') {
                let name = item.trim().split(':').next().unwrap();
                paths.push([path.clone(), vec![name.to_owned()]].concat());
            }
        } else {
            paths.push(path);
        }
    }
    paths
}

/// Returns each module with the modules that it imports.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut modules = BTreeMap::new();
    read_modules(&project_path("src"), &Module::new(), &mut modules);
    let mut imports = BTreeMap::new();
    for (module, code) in &modules {
        let mut imported = BTreeSet::new();
        for mut path in paths_in(module, code) {
            while !path.is_empty() && !modules.contains_key(&path) {
                path.pop();
            }
            if !path.is_empty() && path != *module {
                imported.insert(path);
            }
        }
        imports.insert(module.clone(), imported);
    }
    imports
}

/// Returns the row of each top-level module in the page's first table.
fn rows() -> BTreeMap<String, usize> {
    let page = std::fs::read_to_string(project_path("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| `"));
    let mut rows = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        for name in line.split('|').nth(1).unwrap().split(',') {
            rows.insert(name.trim().trim_matches('`').to_owned(), row);
        }
    }
    rows
}

#[test]
fn imports_point_down_the_table() {
    let rows = rows();
    let imports = imports();
    assert!(imports.len() > 100 && imports[&vec!["game".to_owned()]].len() > 2);
    let is_format = |name: &str| ["mohawk", "smacker"].contains(&name);
    for (module, imported) in &imports {
        for other in imported {
            let from = module[0].as_str();
            let to = other[0].as_str();
            assert!(rows[from] <= rows[to], "{module:?} imports {other:?}, which is above it");
            let knows_no_format = ["cli", "mount", "tree", "store"].contains(&from);
            let crosses_formats = is_format(from) && from != to;
            assert!(
                !(is_format(to) && (knows_no_format || crosses_formats)),
                "{module:?} imports {other:?}, a format that it should not know"
            );
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut left = imports();
    // A module that imports none of the others that are left is in no circle.
    while let Some((free, _)) =
        left.iter().find(|(_, imported)| imported.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&free.clone());
    }
    while let Some(unused) = left.keys().find(|it| left.values().all(|from| !from.contains(*it))) {
        left.remove(&unused.clone());
    }
    assert!(left.is_empty(), "these import each other: {:?}", left.keys());
}

#[test]
fn the_kernel_stays_at_the_edge() {
    let mut modules = BTreeMap::new();
    read_modules(&project_path("src"), &Module::new(), &mut modules);
    for (module, code) in &modules {
        let path = module.join("::");
        assert!(!code.contains("fuser::") || path.starts_with("mount::fuse"), "{path} uses fuser");
        let may_know_errno =
            ["mount::fuse", "store", "cli", "error"].iter().any(|it| path.starts_with(it));
        assert!(!code.contains("libc::") || may_know_errno, "{path} uses libc");
    }
}
