//! A module imports only from those that `lib.rs` declares before it.

use std::fs;
use std::path::Path;

fn check(path: &Path, allowed: &[&str]) -> usize {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .map(|entry| check(&entry.unwrap().path(), allowed))
            .sum();
    }
    let text = fs::read_to_string(path).unwrap();
    for rest in text.split("crate::").skip(1) {
        let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        assert!(allowed.contains(&name), "{} uses crate::{name}", path.display());
    }
    let climb = "super::".repeat(path.iter().rev().position(|part| part == "src").unwrap());
    assert!(!text.contains(&climb), "{} leaves its module by {climb}", path.display());
    1
}

#[test]
fn imports_follow_the_order_of_the_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let layers: Vec<_> =
        root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    // The last may use everything, by its public name too.
    assert_eq!(layers.last(), Some(&"ffi"));
    for (k, layer) in layers[..layers.len() - 1].iter().enumerate() {
        assert!(check(&source.join(layer), &layers[..=k]) > 0);
    }
}
