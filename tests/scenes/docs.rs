//! The docs' tables of keys are those of the declarations.
//!
//! A table follows a line such as `<!-- keys: effect.decal, less decal -->`. `UPDATE_DOCS=1` rewrites them.

use std::path::Path;

use conelight::{Absence, Key, SceneLoader, Values};

const MARK: &str = "<!-- keys:";

fn inner(key: &Key) -> &'static [Key] {
    match key.values {
        Values::Table(keys) | Values::List(&Values::Table(keys), _) => keys(),
        _ => &[],
    }
}

fn rows(path: &str) -> Vec<String> {
    let step = |keys: &[Key], name| inner(keys.iter().find(|key| key.name == name).expect(path));
    path.split_terminator('.').fold(SceneLoader::keys(), step).iter().map(row).collect()
}

fn row(key: &Key) -> String {
    let default = match key.absence {
        Absence::Default => format!("`{}`", key.default),
        Absence::Means(words) => words.into(),
        Absence::RequiredIf(words) => format!("required {words}").trim().into(),
        Absence::Required => "required".into(),
        _ => "alternative".into(),
    };
    let needs = key.needs.map(|needed| format!(" Needs `{needed}`.")).unwrap_or_default();
    let types =
        if key.only_for.is_empty() { String::new() } else { format!(" ({})", key.only_for.join(", ")) };
    let values = key.values.to_string().replace(" to ", "…").replace("r,g,b, each ", "r,g,b ");
    format!("| `{}`{types} | {default} | {values} | {}{needs} |\n", key.name, key.help)
}

fn all_rows(keys: &[Key]) -> Vec<String> {
    keys.iter().flat_map(|key| [vec![row(key)], all_rows(inner(key))].concat()).collect()
}

/// With every marked table as the declarations have it.
fn with_declared_tables(page: &str) -> String {
    let (mut new, mut lines) = (String::new(), page.split_inclusive('\n').peekable());
    while let Some(line) = lines.next() {
        new += line;
        let Some(paths) = line.strip_prefix(MARK).and_then(|rest| rest.trim().strip_suffix("-->")) else {
            continue;
        };
        let mut tables = paths.split(", less ").map(|path| rows(path.trim()));
        let (own, less) = (tables.next().unwrap(), Vec::from_iter(tables.flatten()));
        new += "| Key | Default | Values | Meaning |\n|---|---|---|---|\n";
        new.extend(own.into_iter().filter(|row| !less.contains(row)));
        while lines.next_if(|line| line.starts_with('|')).is_some() {}
    }
    new
}

#[test]
fn every_key_stands_in_the_docs_as_it_is_declared() {
    let mut all = String::new();
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").read_dir().unwrap();
    for path in files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let page = std::fs::read_to_string(&path).unwrap();
        let declared = with_declared_tables(&page);
        if declared != page {
            assert!(
                std::env::var_os("UPDATE_DOCS").is_some(),
                "{path:?} is stale; run this with UPDATE_DOCS=1"
            );
            std::fs::write(&path, &declared).unwrap();
        }
        all += &declared;
    }
    for row in all_rows(SceneLoader::keys()) {
        assert!(all.contains(&row), "no `{MARK} KIND -->` in the docs gives {row}");
    }
}
