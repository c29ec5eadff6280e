//! Each folder of the library imports only those below it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// They compile here only if they need nothing but the public API.
#[path = "../scenes/mod.rs"]
mod scenes;

/// From the bottom up. The modules of one layer may import each other.
const LAYERS: &[&[&str]] = &[
    &[
        "cache", "color", "compare", "counters", "error", "files", "grid", "noise", "picture", "prefetch",
        "schema", "settings", "zone",
    ],
    &["gpu"],
    &["scene"],
    &["scenes"],
    &["import"],
    &["trace"],
    &["bake"],
    &["gi"],
    &["passes"],
    &["baking", "frame", "profile", "render_scene", "renderer", "snapshot"],
    &["embed", "export"],
    &["c_api"],
];

/// The segments of a path from the crate's root.
type Name = Vec<String>;

/// What the library's modules name, leaving their tests aside.
#[derive(Default)]
struct Imports {
    named: BTreeMap<Name, Vec<Name>>,
    /// What each `use` makes a name stand for.
    aliases: BTreeMap<Name, Name>,
}

impl Imports {
    fn of_library() -> Self {
        let (mut imports, root) = (Self::default(), Path::new(env!("CARGO_MANIFEST_DIR")));
        imports.add_files(&root.join("renderer"), Vec::new());
        imports.add_files(&root.join("scenes"), vec!["scenes".into()]);
        imports
    }

    fn add_files(&mut self, folder: &Path, module: Name) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let own = if ["mod", "lib"].contains(&stem) { module.clone() } else { joined(&module, stem) };
            if path.is_dir() {
                self.add_files(&path, own);
            } else if stem != "tests" && path.extension().is_some_and(|extension| extension == "rs") {
                self.add(&own, std::fs::read_to_string(&path).unwrap().parse().unwrap());
            }
        }
    }

    /// It goes by tokens, so it also sees the paths in expressions and macros.
    fn add(&mut self, module: &Name, code: TokenStream) {
        let tokens = Vec::from_iter(code);
        let (mut rest, mut is_use) = (&tokens[..], false);
        self.named.entry(module.clone()).or_default();
        while let [first, after @ ..] = rest {
            rest = match first {
                TokenTree::Group(group) if group.stream().to_string() == "cfg (test)" => {
                    let ends = |token: &TokenTree| is(token, ";") || braced(token).is_some();
                    &after[after.iter().position(ends).map_or(after.len(), |end| end + 1)..]
                }
                TokenTree::Group(group) => {
                    self.add(module, group.stream());
                    after
                }
                TokenTree::Ident(_) if is_use || after.first().is_some_and(|next| is(next, ":")) => {
                    let mut leaves = Vec::new();
                    let after = read_tree(rest, module.clone(), &mut leaves);
                    for (alias, name) in leaves {
                        self.aliases.extend(is_use.then(|| (joined(module, &alias), name.clone())));
                        self.named.entry(module.clone()).or_default().push(name);
                    }
                    after
                }
                _ => after,
            };
            is_use = is(first, "use");
        }
    }

    /// The module that declares what a name stands for, through any re-exports.
    fn home(&self, name: &[String], hops: u32) -> Name {
        let depth = (0..=name.len()).rfind(|&depth| self.named.contains_key(&name[..depth])).unwrap();
        match name.get(..=depth).and_then(|item| self.aliases.get(item)) {
            Some(target) if hops > 0 => self.home(&[target, &name[depth + 1..]].concat(), hops - 1),
            _ => name[..depth].into(),
        }
    }

    fn edges(&self) -> BTreeSet<(Name, Name)> {
        let named = self.named.iter().flat_map(|(from, names)| names.iter().map(move |name| (from, name)));
        named.map(|(from, name)| (from.clone(), self.home(name, 8))).collect()
    }

    fn upward(&self) -> Vec<String> {
        let layer = |module: &String| {
            let found = LAYERS.iter().position(|layer| layer.contains(&module.as_str()));
            found.unwrap_or_else(|| panic!("`{module}` needs a place in LAYERS"))
        };
        let edges = self.edges().into_iter().filter(|(from, to)| !from.is_empty() && !to.is_empty());
        let upward = edges.filter(|(from, to)| layer(&from[0]) < layer(&to[0]));
        upward.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
    }

    /// The imports between siblings under a folder, at any depth, that are part of a circle.
    fn circular(&self, folder: &str) -> Vec<String> {
        let between_siblings = |(from, to): (Name, Name)| {
            let fork = from.iter().zip(&to).position(|(a, b)| a != b)?;
            (fork > 0 && from[0] == folder).then(|| (from[..=fork].join("::"), to[..=fork].join("::")))
        };
        let mut edges = BTreeSet::from_iter(self.edges().into_iter().filter_map(between_siblings));
        loop {
            let before = edges.clone();
            edges.retain(|(from, to)| {
                before.iter().any(|it| it.0 == *to) && before.iter().any(|it| it.1 == *from)
            });
            if edges == before {
                return edges.into_iter().map(|(from, to)| format!("{from} imports {to}")).collect();
            }
        }
    }
}

/// Reads a path or a tree of them, and returns what follows. Each leaf comes with the name that it gets.
fn read_tree<'a>(
    tokens: &'a [TokenTree],
    mut name: Name,
    leaves: &mut Vec<(String, Name)>,
) -> &'a [TokenTree] {
    let [first, rest @ ..] = tokens else { return tokens };
    if let Some(branches) = braced(first) {
        branches.split(|token| is(token, ",")).for_each(|branch| _ = read_tree(branch, name.clone(), leaves));
        return rest;
    }
    match &*first.to_string() {
        "crate" | "conelight" => name.clear(),
        "super" => _ = name.pop(),
        "self" => {}
        segment => name.push(segment.into()),
    }
    let alias = match rest {
        [a, b, rest @ ..] if is(a, ":") && is(b, ":") => return read_tree(rest, name, leaves),
        [keyword, alias, ..] if is(keyword, "as") => alias.to_string(),
        _ => name.last().cloned().unwrap_or_default(),
    };
    leaves.push((alias, name));
    rest
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn braced(token: &TokenTree) -> Option<Vec<TokenTree>> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == Delimiter::Brace).then(|| group.stream().into_iter().collect())
}

fn joined(module: &[String], name: &str) -> Name {
    [module, &[name.into()]].concat()
}

#[test]
fn no_folder_imports_one_above_it() {
    let upward = Imports::of_library().upward();
    assert!(upward.is_empty(), "{}", upward.join("\n"));
}

#[test]
fn no_importers_import_each_other_in_a_circle() {
    assert_eq!(Imports::of_library().circular("import"), [""; 0]);
}

#[test]
fn a_scene_knows_no_file() {
    let imports = Imports::of_library();
    for (module, names) in imports.named.iter().filter(|(module, _)| module.starts_with(&["scene".into()])) {
        let is_of_files = |segment: &&String| ["fs", "io", "toml", "image"].contains(&segment.as_str());
        assert_eq!(names.iter().flatten().find(is_of_files), None, "{module:?}");
    }
}

#[test]
fn trees_re_exports_macros_and_circles_are_seen_through() {
    let mut imports = Imports::default();
    for (module, code) in [
        ("", "pub use bake::{Bake as Baked};"),
        ("bake", "pub use file::Bake;"),
        ("bake::file", "use crate::scene::Scene;"),
        (
            "scene",
            "use crate::{error::{self, Error}, Baked}; #[cfg(test)] mod tests { use crate::trace::Rays; }",
        ),
        ("error", "fn f() { println!(\"{}\", super::trace::RAYS); }"),
        ("trace", ""),
        ("import", "use b::Thing;"),
        ("import::a", "use super::Thing;"),
        ("import::b", "use crate::import::{a, c};"),
        ("import::c", ""),
    ] {
        imports.add(&module.split_terminator("::").map(Into::into).collect(), code.parse().unwrap());
    }
    assert_eq!(imports.upward(), ["error imports trace", "scene imports bake::file"]);
    assert_eq!(imports.circular("import"), ["import::a imports import::b", "import::b imports import::a"]);
}

#[test]
fn a_program_can_build_the_same_scenes() {
    let source = "tower:floors=1,crates=3,moving=1";
    assert_eq!(scenes::NAMES, conelight::Scene::BUILT_IN);
    assert_eq!(
        scenes::generate(source).unwrap().build().digest(),
        conelight::Scene::open(source).unwrap().digest()
    );
}
