//! Puts names from a file into messages.

use crate::error::shortened;

pub fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text))
}

/// The first few of what a file may have any number of, for one warning about them all.
#[derive(Default)]
pub struct Examples {
    quoted: Vec<String>,
    has_more: bool,
}

impl Examples {
    pub fn add(&mut self, name: &str) {
        const MAX_SHOWN: usize = 8;
        let name = quoted(name);
        if !self.quoted.contains(&name) {
            if self.quoted.len() < MAX_SHOWN { self.quoted.push(name) } else { self.has_more = true }
        }
    }

    /// `None` if there are none.
    pub fn list(&self) -> Option<String> {
        let more = if self.has_more { " and more" } else { "" };
        (!self.quoted.is_empty()).then(|| self.quoted.join(", ") + more)
    }
}
