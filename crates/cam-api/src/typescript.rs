//! Keeps the panel's TypeScript declarations equal to these types.

use std::{collections::BTreeMap, env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use crate::*;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../panel/src/api.ts");
const UPDATE: &str = "UPDATE=1 cargo test -p cam-api";

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some()
            && self
                .by_name
                .insert(
                    T::ident(&self.config),
                    format!("export {}\n", T::decl(&self.config)),
                )
                .is_none()
        {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_panels_declarations_are_current() {
    let mut declarations = Declarations {
        config: Config::new().with_large_int("number"),
        by_name: BTreeMap::new(),
    };
    <(
        Request,
        PanelRequest,
        SetupRequest,
        Detail,
        Download,
        Binding,
        Setup,
        LearnedLimit,
        (Failure, Forgotten, Holders),
    )>::visit_generics(&mut declarations);
    declarations.visit::<Found>();
    <(LibraryItem, LogEntry, Overview, StatsGroup)>::visit_generics(&mut declarations);
    declarations.visit::<OcrState>();
    declarations.visit::<PageText>();
    declarations.visit::<ImportProgress>();
    let body = Vec::from_iter(declarations.by_name.into_values())
        .join("\n")
        .replace(" \n", "\n");
    let text = format!("// Generated from crates/cam-api by `{UPDATE}`.\n\n{body}");
    if env::var_os("UPDATE").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(
        fs::read_to_string(FILE).unwrap().lines().eq(text.lines()),
        "panel/src/api.ts is stale: run `{UPDATE}`"
    );
}
