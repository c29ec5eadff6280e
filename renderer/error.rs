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
    /// A size or a count is over one of the device's limits, even after the renderer has stepped its settings down.
    #[error("{0}")]
    DeviceLimit(String),
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An input error that names the file it is about.
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.as_ref().display()))
    }

    /// An input error which says that `name` is no known `kind`, and suggests the nearest of `known`.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Input(unknown(kind, name, known))
    }

    pub(crate) fn check_limit(
        what: impl Display,
        count: impl Into<u64>,
        limit: impl Into<u64>,
    ) -> Result<()> {
        match (count.into(), limit.into()) {
            (count, limit) if count > limit => {
                Err(Self::DeviceLimit(format!("{what} would be {count}, and the device allows {limit}")))
            }
            _ => Ok(()),
        }
    }

    /// Whether smaller settings may avoid it.
    pub(crate) fn is_shortage(&self) -> bool {
        matches!(self, Self::OutOfMemory | Self::DeviceLimit(_))
    }
}

/// Some of a file's text, fit for a message: not too long, and with nothing that a terminal would obey.
pub(crate) fn shortened(text: &str) -> String {
    const MAX_CHARACTERS: usize = 120;
    let shown = text.chars().take(MAX_CHARACTERS).filter(|letter| !letter.is_control());
    shown.chain(text.chars().nth(MAX_CHARACTERS).map(|_| '…')).collect()
}

/// Says that `name` is no known `kind`, and suggests the nearest of `known` or lists the first ones.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SIMILAR: f64 = 0.6;
    const MAX_LISTED: usize = 100;
    let (name, known) = (&*shortened(name), Vec::from_iter(known));
    let nearest = known
        .iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(name, &shortened(candidate)), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((similarity, nearest)) if similarity >= SIMILAR => {
            format!("unknown {kind} `{name}`; did you mean `{nearest}`?")
        }
        Some(_) if known.len() > MAX_LISTED => {
            let (first, rest) = known.split_at(MAX_LISTED);
            format!("unknown {kind} `{name}`; choose from {} and {} more", first.join(", "), rest.len())
        }
        Some(_) => format!("unknown {kind} `{name}`; choose from {}", known.join(", ")),
        None => format!("unknown {kind} `{name}`; there are none"),
    }
}
