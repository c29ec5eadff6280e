//! One entry of the scene file, read and changed by its declared keys.

use conelight::glam::{DAffine3, DQuat, DVec3, EulerRot};
use conelight::{Key, SceneLoader, Values};
use serde_json::Value;
use toml_edit::{Table, TableLike};

use super::{Document, free_name, tables};

/// An edit of these has the surfaces uploaded again, which takes too long for every frame of a drag.
const SLOW_KINDS: [&str; 3] = ["material", "door", "crowd"];

/// Where an entry is, or would be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The entry that it is inside.
    pub parent: Option<Box<Place>>,
    pub kind: &'static str,
    pub which: Which,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Which {
    At(usize),
    /// One that changes something in a model. It is added with its first key.
    Named(String),
}

impl Place {
    pub fn new(parent: Option<&Place>, kind: &'static str, which: Which) -> Self {
        Self { parent: parent.cloned().map(Box::new), kind, which }
    }

    /// Those of every entry of a kind.
    pub fn all(document: &Document, parent: Option<&Place>, kind: &'static str) -> Vec<Self> {
        let count = Self::new(parent, kind, Which::At(0)).siblings(document.root()).len();
        (0..count).map(|index| Self::new(parent, kind, Which::At(index))).collect()
    }

    pub fn keys(&self) -> &'static [Key] {
        let outer = self.parent.as_ref().map_or(SceneLoader::keys(), |parent| parent.keys());
        match outer.iter().find(|key| key.name == self.kind).map(|key| &key.values) {
            Some(Values::Table(keys) | Values::List(Values::Table(keys), _)) => keys(),
            _ => &[],
        }
    }

    fn siblings<'t>(&self, root: &'t Table) -> Vec<&'t dyn TableLike> {
        let parent = self.parent.as_ref().map_or(Some(root as _), |parent| Some(parent.find(root)?.1));
        parent.map_or(Vec::new(), |parent| tables::entries(parent, self.kind))
    }

    fn find<'t>(&self, root: &'t Table) -> Option<(usize, &'t dyn TableLike)> {
        self.siblings(root).into_iter().enumerate().find(|&(index, entry)| match &self.which {
            Which::At(wanted) => index == *wanted,
            Which::Named(name) => tables::name(entry) == Some(name),
        })
    }

    fn parent_mut<'t>(&self, root: &'t mut Table) -> Option<&'t mut dyn TableLike> {
        match &self.parent {
            Some(parent) => parent.find_mut(root),
            None => Some(root),
        }
    }

    fn find_mut<'t>(&self, root: &'t mut Table) -> Option<&'t mut dyn TableLike> {
        let (index, _) = self.find(root)?;
        tables::entry_mut(self.parent_mut(root)?, self.kind, index)
    }
}

pub struct Entry<'a> {
    pub document: &'a mut Document,
    pub place: Place,
    /// What a model gives its keys, in place of their defaults.
    pub inherited: Value,
}

impl Document {
    pub fn entry(&mut self, place: &Place) -> Entry<'_> {
        Entry { document: self, place: place.clone(), inherited: Value::Null }
    }

    /// Adds a copy of an entry after the others of its kind. Its `name` is numbered, unless it is a part.
    pub fn add(&mut self, parent: Option<&Place>, kind: &'static str, entry: &Table) -> Place {
        let place = Place::new(parent, kind, Which::At(Place::all(self, parent, kind).len()));
        let mut own =
            tables::table(entry.iter().filter_map(|(key, item)| Some((key, item.as_value()?.clone()))));
        if let Some(stem) = tables::name(entry).filter(|_| parent.is_none()) {
            let taken = Vec::from_iter(place.siblings(self.root()).into_iter().filter_map(tables::name));
            own["name"] = free_name(&stem.to_lowercase(), |name| taken.contains(&name)).into();
        }
        self.edit(|root| {
            let is_inline =
                parent.is_some_and(|it| tables::get(root, it.kind).is_some_and(|list| list.is_value()));
            place.parent_mut(root).into_iter().for_each(|parent| {
                if is_inline && tables::get(parent, kind).is_none() {
                    parent.insert(kind, toml_edit::Array::new().into());
                }
                tables::push(parent, kind, own.clone());
            });
        });
        for key in place.keys() {
            for part in entry.get(key.name).and_then(|parts| parts.as_array_of_tables()).into_iter().flatten()
            {
                self.add(Some(&place), key.name, part);
            }
        }
        place
    }
}

impl Entry<'_> {
    pub fn exists(&self) -> bool {
        self.place.find(self.document.root()).is_some()
    }

    fn given(&self, key: &str) -> Option<&toml_edit::Item> {
        tables::get(self.place.find(self.document.root())?.1, key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.given(key).is_some()
    }

    /// As it is given, or else inherited, or else declared. A short list of numbers is filled up.
    pub fn value(&self, name: &str) -> Value {
        let key = self.place.keys().iter().find(|key| key.name == name);
        let default = self.inherited.get(name).or(key.map(|key| &key.default)).unwrap_or(&Value::Null);
        let value =
            self.given(name).and_then(|item| item.as_value()).map_or(default.clone(), tables::to_json);
        let Some(Values::Numbers(_, [.., count], _)) = key.map(|key| &key.values) else { return value };
        match &tables::items(value)[..] {
            [one] => vec![one.clone(); *count].into(),
            some => (0..*count).map(|at| some.get(at).unwrap_or(&default[at]).clone()).collect(),
        }
    }

    /// The default of `T` where the value is of another kind.
    pub fn get<T: serde::de::DeserializeOwned + Default>(&self, key: &str) -> T {
        serde_json::from_value(self.value(key)).unwrap_or_default()
    }

    /// Whether a key counts, by the entry's `type` and its other keys.
    pub fn takes(&self, key: &Key) -> bool {
        let kind = self.get::<String>("type");
        // A model's light is of its own type, whatever keys its entry has.
        let is_idle = matches!((key.name, &*kind), ("position", "directional") | ("direction", "point"));
        key.is_for(kind.trim()) && !is_idle && key.needed().is_none_or(|needed| self.has(needed))
    }

    pub fn rotation(&self) -> DQuat {
        let [x, y, z] = self.get::<[f64; 3]>("rotation").map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
    }

    /// From the coordinates that its `position` is in.
    pub fn world_from_parent(&mut self) -> DAffine3 {
        let Some(parent) = self.place.parent.as_deref().map(|parent| self.document.entry(parent)) else {
            return DAffine3::IDENTITY;
        };
        let scale = DVec3::splat(parent.get::<f64>("scale").max(1e-3));
        DAffine3::from_scale_rotation_translation(scale, parent.rotation(), parent.get("position"))
    }

    /// Null takes the key out, so that its default holds.
    pub fn set(&mut self, key: &str, value: impl serde::Serialize) {
        let (place, value) = (&self.place, tables::from_json(&serde_json::json!(value)));
        let change = |root: &mut Table| {
            match (place.find(root), &place.which, &value) {
                (None, Which::Named(name), Some(_)) => {
                    tables::push(root, place.kind, tables::table([("name", name.into())]))
                }
                (None, Which::At(0), Some(_)) if place.kind == "sky" => {
                    _ = tables::section(root, "sky", false)
                }
                _ => {}
            }
            place.find_mut(root).into_iter().for_each(|entry| tables::set_dotted(entry, key, value.clone()));
        };
        if SLOW_KINDS.contains(&place.kind) {
            self.document.edit_late(change)
        } else {
            self.document.edit(change)
        }
    }

    pub fn remove(&mut self) {
        let (place, Some((index, _))) = (&self.place, self.place.find(self.document.root())) else { return };
        self.document.edit(|root| {
            place.parent_mut(root).into_iter().for_each(|it| tables::remove_entry(it, place.kind, index))
        });
    }
}
