//! The typed names of the C++ header.

use super::{compare, text, wrap};
use crate::ffi::methods::METHODS;
use crate::ffi::options::Access;
use crate::ffi::traits::{KANTOR_TRAIT_VECTOR, KANTOR_TRAIT_WHOLE};
use std::collections::{BTreeMap, BTreeSet};

fn declare(help: &str, kind: &str, name: &str) -> String {
    let comment = wrap("// ", help.split(' '));
    format!("{comment}\ninline constexpr {kind} {name}{{\"{name}\"}};\n")
}

fn methods() -> String {
    let declared = METHODS.iter().map(|method| {
        let kind = format!("Method<Verb::{}>", method.verb());
        declare(text(method.help), &kind, text(method.name))
    });
    declared.collect()
}

/// Methods share one name for an option. It has the widest of their types, and all their choices.
fn options() -> String {
    let (mut declared, mut choices) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for row in METHODS.iter().flat_map(|method| method.options()) {
        let kind = match row.access {
            Access::Text(names, ..) => {
                choices
                    .entry(text(row.name))
                    .or_default()
                    .extend(names.iter().map(|name| text(name)));
                continue;
            }
            Access::Int(..) if row.is_flag() => "Option<bool>",
            Access::Int(..) => "Option<std::int64_t>",
            Access::Real(..) => "Option<double>",
            Access::Matrix(_) => "Option<View>",
            Access::Numbers(_) => "NumbersOption",
        };
        let (first_kind, _) = declared.entry(text(row.name)).or_insert((kind, text(row.help)));
        if *first_kind != kind {
            *first_kind = "Option<double>";
        }
    }
    let values = declared.iter().map(|(name, (kind, help))| declare(help, kind, name));
    let choices = choices.iter().map(|(name, choices)| {
        let lines = choices.iter().map(|choice| {
            let tail = if ["auto", "double"].contains(choice) { "_" } else { "" };
            format!("inline constexpr Choice {choice}{tail}{{\"{name}\", \"{choice}\"}};\n")
        });
        format!("\nnamespace {name} {{\n{}}}\n", lines.collect::<String>())
    });
    values.chain(choices).collect()
}

fn results() -> String {
    let mut declared = BTreeMap::new();
    for row in METHODS.iter().flat_map(|method| method.results()) {
        let entry = if row.traits & KANTOR_TRAIT_WHOLE == 0 { "double" } else { "std::int64_t" };
        let kind = match row.kind() {
            "real" => "double".into(),
            "int" => "std::int64_t".into(),
            _ if row.traits & KANTOR_TRAIT_VECTOR != 0 => format!("std::vector<{entry}>"),
            _ => format!("Array<{entry}>"),
        };
        let line = || declare(text(row.help), &format!("Result<{kind}>"), text(row.name));
        declared.entry(row.name).or_insert_with(line);
    }
    declared.into_values().collect()
}

#[test]
fn the_cpp_names_are_current() {
    let (methods, options, results) = (methods(), options(), results());
    let names = format!(
        "// The methods, options and results. `make generate` writes this file from src/ffi.\n\n\
         #pragma once\n\n#include \"solver.hpp\"\n\nnamespace kantor {{\n\n{methods}\n\
         namespace option {{\n\n{options}\n}}  // namespace option\n\n\
         namespace result {{\n\n{results}\n}}  // namespace result\n}}  // namespace kantor\n"
    );
    compare("include/kantor/names.hpp", &names);
}
