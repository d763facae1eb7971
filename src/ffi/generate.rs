//! Writes the header and the reference page, and tests that the committed ones are current.

use super::methods::{METHODS, MethodRow};
use super::options::Access;
use super::results::Read;
use super::status;
use crate::runtime::Short;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

fn in_root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn compare(path: &str, generated: &str) {
    if std::env::var_os("KANTOR_GENERATE").is_some() {
        std::fs::write(in_root(path), generated).unwrap();
    }
    let committed = std::fs::read_to_string(in_root(path)).unwrap();
    assert!(committed == generated, "{path} is out of date: run `make generate`");
}

fn header() -> String {
    let mut names = BTreeSet::new();
    for method in METHODS {
        names.insert(("METHOD", method.name));
        names.extend(method.options().map(|row| ("OPTION", row.name)));
        names.extend(method.results().map(|row| ("RESULT", row.name)));
    }
    let mut defines = String::from("\n// Names, so that the compiler catches a misspelt one.\n");
    for (kind, name) in names {
        writeln!(
            defines,
            "#define KANTOR_{kind}_{} {name:?}",
            name.to_str().unwrap().to_uppercase()
        )
        .unwrap();
    }
    let mut config = cbindgen::Config::from_file(in_root("cbindgen.toml")).unwrap();
    config.after_includes = Some(defines.trim_end().into());
    let bindings =
        cbindgen::Builder::new().with_config(config).with_src(in_root("src/ffi/mod.rs")).generate();
    let mut text = Vec::new();
    bindings.unwrap().write(&mut text);
    String::from_utf8(text).unwrap()
}

fn describe(method: &MethodRow, page: &mut String) -> std::fmt::Result {
    let text = |text: &std::ffi::CStr| text.to_str().unwrap().replace('<', "\\<");
    let new = (method.create)().unwrap();
    writeln!(page, "\n## `{}`\n\n{}\n", text(method.name), text(method.help))?;
    writeln!(
        page,
        "| option | type | default | range | meaning |\n| --- | --- | --- | --- | --- |"
    )?;
    for row in method.options() {
        let (kind, default, range) = match row.access {
            Access::Real(limits, get, _) if get(&*new).is_nan() => {
                ("real", "unset".into(), limits.to_string())
            }
            Access::Real(limits, get, _) => {
                ("real", Short(get(&*new)).to_string(), limits.to_string())
            }
            Access::Int(limits, get, _) if get(&*new) == i64::MAX => {
                ("int", "no limit".into(), limits.to_string())
            }
            Access::Int(limits, get, _) => ("int", get(&*new).to_string(), limits.to_string()),
            Access::Text(choices, get, _) => {
                let names: Vec<_> =
                    choices.iter().map(|choice| format!("`{}`", text(choice))).collect();
                ("text", names[get(&*new)].clone(), names.join(", "))
            }
            Access::Matrix(_) => ("matrix", "unset".into(), String::new()),
        };
        writeln!(
            page,
            "| `{}` | {kind} | {default} | {range} | {} |",
            text(row.name),
            text(row.help)
        )?;
    }
    writeln!(page, "\n| result | type | meaning |\n| --- | --- | --- |")?;
    for row in method.results() {
        let kind = match row.read {
            Read::Real(_) => "real",
            Read::Int(_) => "int",
            Read::Matrix(_) | Read::Each(_) => "matrix",
        };
        writeln!(page, "| `{}` | {kind} | {} |", text(row.name), text(row.help))?;
    }
    Ok(())
}

#[test]
fn the_header_is_current() {
    compare("include/kantor.h", &header());
}

#[test]
fn the_reference_page_is_current() {
    let mut page = String::from(
        "# Reference\n\n`make generate` writes this page from the library's tables. The functions are \
         described in\n[kantor.h](../include/kantor.h), where each name below has a macro, such as \
         `KANTOR_OPTION_EPSILON`.\n",
    );
    METHODS.iter().for_each(|method| describe(method, &mut page).unwrap());
    page += "\n## Statuses\n\n| number | macro | meaning |\n| --- | --- | --- |\n";
    let header = header();
    let lines: Vec<_> = header.lines().collect();
    for code in (0..100).chain((-100..0).rev()).filter(|&code| status::name(code) != c"unknown") {
        let name = format!("KANTOR_{}", status::name(code).to_str().unwrap().to_uppercase());
        let at =
            lines.iter().position(|line| *line == format!("#define {name} {code}")).expect(&name);
        writeln!(page, "| {code} | `{name}` | {} |", lines[at - 1].trim_start_matches("// "))
            .unwrap();
    }
    compare("docs/reference.md", &page);
}
