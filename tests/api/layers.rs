//! A module imports only from those that `lib.rs` declares before it, and no files import in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The code of each file under `src`, by its module path, without comments and unit tests.
type Sources = BTreeMap<Vec<String>, String>;

fn read(folder: &Path, module: &[String], out: &mut Sources) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let own: Vec<_> = module
            .iter()
            .cloned()
            .chain((!["mod", "lib"].contains(&stem)).then(|| stem.into()))
            .collect();
        if path.is_dir() {
            read(&path, &own, out);
        } else {
            let text = fs::read_to_string(path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            out.insert(
                own,
                code.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

fn sources() -> Sources {
    let mut found = Sources::new();
    read(&PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut found);
    found
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The paths at the start of `code`, which may end in braces.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let end = code.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(code.len());
    let head: Vec<_> = words(&code[..end]).collect();
    let Some(list) = code[end..].strip_prefix('{').filter(|_| code[..end].ends_with("::")) else {
        return vec![head];
    };
    let items = list[..list.find('}').unwrap()].split(',');
    items.filter_map(|item| words(item).next()).map(|name| [&head[..], &[name]].concat()).collect()
}

/// The file that a path leads to from a module, through any re-exports.
fn resolve(sources: &Sources, from: &[String], path: &[&str]) -> Vec<String> {
    let Some((&first, rest)) = path.split_first() else { return from.to_vec() };
    let child = [from, &[first.into()]].concat();
    match first {
        "crate" => resolve(sources, &[], rest),
        "super" => resolve(sources, &from[..from.len() - 1], rest),
        _ if sources.contains_key(&child) => resolve(sources, &child, rest),
        _ => {
            let exports = sources[from]
                .split("\npub use ")
                .skip(1)
                .map(|rest| rest.split(';').next().unwrap());
            let mut homes =
                exports.filter(|export| words(export).skip(1).any(|word| word == first));
            homes.next().map_or(from.to_vec(), |export| {
                resolve(sources, from, &[words(export).next().unwrap(), first])
            })
        }
    }
}

/// The files that a file names. What a `mod.rs` only passes on is no import.
fn imports(sources: &Sources, module: &[String]) -> BTreeSet<Vec<String>> {
    let is_export =
        |statement: &&str| statement.trim().starts_with("pub") && statement.contains(" use ");
    let code: String =
        sources[module].split_inclusive(';').filter(|statement| !is_export(statement)).collect();
    let starts = code
        .match_indices(|c: char| c.is_whitespace() || "(<[&|!".contains(c))
        .map(|(at, _)| &code[at + 1..]);
    let named = starts.flat_map(paths).filter(|path| !path.is_empty());
    let is_local = |path: &Vec<&str>| path.len() > 1 || path[0].starts_with(char::is_uppercase);
    named
        .filter(is_local)
        .map(|path| resolve(sources, module, &path))
        .filter(|file| file != module)
        .collect()
}

/// A way from a file back to one on the `trail`.
fn find_circle<'a>(
    edges: &'a BTreeMap<Vec<String>, BTreeSet<Vec<String>>>,
    trail: &mut Vec<&'a Vec<String>>,
    cleared: &mut BTreeSet<&'a Vec<String>>,
) -> bool {
    for next in &edges[trail[trail.len() - 1]] {
        let is_back = trail.contains(&next);
        trail.push(next);
        if is_back || (!cleared.contains(next) && find_circle(edges, trail, cleared)) {
            return true;
        }
        cleared.insert(trail.pop().unwrap());
    }
    false
}

fn circle(sources: &Sources) -> Option<String> {
    let files = sources.keys().map(|module| {
        (module.clone(), if module.is_empty() { BTreeSet::new() } else { imports(sources, module) })
    });
    let (edges, mut cleared): (BTreeMap<_, _>, _) = (files.collect(), BTreeSet::new());
    edges.keys().find_map(|first| {
        let mut trail = vec![first];
        find_circle(&edges, &mut trail, &mut cleared)
            .then(|| trail.iter().map(|module| module.join("::")).collect::<Vec<_>>().join(" -> "))
    })
}

#[test]
fn imports_follow_the_order_of_the_layers() {
    let sources = sources();
    let layers: Vec<_> = sources[&vec![]]
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    let layer = |module: &[String]| {
        layers.iter().position(|layer| Some(*layer) == module.first().map(String::as_str))
    };
    for module in sources.keys().filter(|module| !module.is_empty()) {
        for import in imports(&sources, module) {
            assert!(layer(&import) <= layer(module), "{module:?} uses {import:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut sources = sources();
    assert_eq!(circle(&sources), None);
    for (file, import) in
        [("scaling", "super::Iteration"), ("prox", "super::kernel::{Online, Pass}")]
    {
        let module = vec!["sweeps".to_string(), file.to_string()];
        let before = sources.insert(module.clone(), format!("use {import};")).unwrap();
        assert!(circle(&sources).is_some_and(|circle| circle.contains(file)));
        sources.insert(module, before);
    }
}
