//! Turns the `o` and `g` statements of an OBJ file into a tree of named nodes.

use rustc_hash::FxHashMap;

use super::text::unquoted;

/// More words than any exporter's nesting of groups. A longer name is only ever one name.
const MAX_NESTED_GROUPS: usize = 32;

/// Node 0 is the unnamed root. A node is made only once it has a face.
pub struct Outline {
    /// The parent and name of each node, parents first.
    pub nodes: Vec<(usize, String)>,
    known: FxHashMap<(usize, String), usize>,
    object: String,
    group: String,
}

impl Default for Outline {
    fn default() -> Self {
        let nodes = vec![(0, String::new())];
        Self { nodes, known: FxHashMap::default(), object: String::new(), group: String::new() }
    }
}

impl Outline {
    pub fn start_object(&mut self, name: &str) {
        (self.object, self.group) = (unquoted(name).into(), String::new());
    }

    pub fn start_group(&mut self, names: &str) {
        self.group = names.into();
    }

    /// The node that faces go to now.
    ///
    /// `g leaf door` may be one name with a space, or two groups, which exporters list from the inside out.
    /// It gives `door`, with `leaf` below it and `leaf door` below that, so that either reading works.
    pub fn current(&mut self) -> usize {
        let whole = unquoted(&self.group);
        let mut words: Vec<_> = whole.split_whitespace().rev().take(MAX_NESTED_GROUPS + 1).collect();
        if words.len() > MAX_NESTED_GROUPS || whole != self.group || whole == self.object {
            words.clear();
        }
        let mut node = 0;
        for name in [&*self.object].into_iter().chain(words).chain([whole]) {
            // Many exporters give each object one group of the same name.
            if !name.is_empty() && name != self.nodes[node].1 {
                node = *self.known.entry((node, name.into())).or_insert_with_key(|key| {
                    self.nodes.push(key.clone());
                    self.nodes.len() - 1
                });
            }
        }
        node
    }
}
