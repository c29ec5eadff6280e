//! The one error type, split by who has to act on it.

use std::fmt::Display;
use std::path::Path;

/// Why an operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, name or value given by the user cannot be used.
    #[error("{0}")]
    Input(String),
    /// There is no usable Vulkan device, or it failed.
    #[error("{0}")]
    Device(String),
    /// The device has too little memory, even after the renderer has stepped its settings down.
    #[error("the device is out of memory; lower --size, shadow.size or stream.memory")]
    OutOfMemory,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An input error that names the file it is about.
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.as_ref().display()))
    }
}

/// Says that `name` is no known `kind`, and suggests the nearest of `known` or lists them all.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SIMILAR: f64 = 0.6;
    let known: Vec<&str> = known.into_iter().collect();
    let nearest = known
        .iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(name, candidate), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((similarity, nearest)) if similarity >= SIMILAR => {
            format!("unknown {kind} `{name}`; did you mean `{nearest}`?")
        }
        Some(_) => format!("unknown {kind} `{name}`; choose from {}", known.join(", ")),
        None => format!("unknown {kind} `{name}`; there are none"),
    }
}
