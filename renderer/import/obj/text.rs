//! The statements, numbers and names that OBJ and MTL files are both made of.

use std::borrow::Cow;
use std::fmt::Display;

use super::Result;
use crate::import::examples::quoted;
use crate::import::input;

pub const CUT_OFF: &str = "the file is cut off";

/// The text of a file, without the padding that DOS and some exporters leave at its end.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    const PADDING: [char; 2] = ['\0', '\x1a'];
    let text = match input::text(bytes) {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim_end_matches(PADDING)),
        Cow::Owned(mut text) => {
            text.truncate(text.trim_end_matches(PADDING).len());
            Cow::Owned(text)
        }
    };
    if text.contains('\0') { Err(input::NOT_TEXT.into()) } else { Ok(text) }
}

/// A keyword and what follows it, with continued lines joined.
pub struct Statement<'a> {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// Whether the file stops before its line ends.
    pub is_unfinished: bool,
    text: Cow<'a, str>,
    keyword_bytes: usize,
}

/// Every statement that is not blank or a comment.
pub fn statements(mut text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = 0;
    std::iter::from_fn(move || {
        let (mut joined, mut line) = (Cow::Borrowed(""), 0);
        while !text.is_empty() {
            let end = text.bytes().position(|byte| byte == b'\n' || byte == b'\r');
            let (part, rest) = text.split_at(end.unwrap_or(text.len()));
            text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
            lines += 1;
            // Files that were joined end to end have byte-order marks inside.
            let part = part.trim_start_matches('\u{feff}').trim();
            // A comment may end in a Windows folder.
            let continued = part.strip_suffix('\\').filter(|part| !part.contains('#'));
            if !joined.is_empty() {
                joined.to_mut().extend([" ", continued.unwrap_or(part)]);
            } else if !part.starts_with('#') {
                (joined, line) = (Cow::Borrowed(continued.unwrap_or(part)), lines);
            }
            if !joined.is_empty() && (continued.is_none() || text.is_empty()) {
                let keyword_bytes = joined.find(char::is_whitespace).unwrap_or(joined.len());
                return Some(Statement { line, is_unfinished: end.is_none(), text: joined, keyword_bytes });
            }
        }
        None
    })
}

impl Statement<'_> {
    /// In lower case.
    pub fn keyword(&self) -> Cow<'_, str> {
        let keyword = &self.text[..self.keyword_bytes];
        match keyword.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => keyword.to_ascii_lowercase().into(),
            false => keyword.into(),
        }
    }

    /// The words after the keyword and before any comment.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let rest = &self.text[self.keyword_bytes..];
        // The `#` of `1.#QNAN`, as Microsoft's C library prints it, starts no comment.
        let comment = rest.match_indices('#').find(|&(at, _)| !rest[..at].ends_with('.'));
        rest[..comment.map_or(rest.len(), |(at, _)| at)].split_whitespace()
    }

    /// All after the keyword. Only a `#` that stands alone starts a comment, since `Material #25` is a name.
    pub fn name(&self) -> &str {
        let rest = &self.text[self.keyword_bytes..];
        let stands_alone = |&(at, _): &(usize, &str)| {
            rest[..at].ends_with(char::is_whitespace)
                && rest[at + 1..].chars().next().is_none_or(|next| next.is_whitespace() || next == '#')
        };
        rest[..rest.match_indices('#').find(stands_alone).map_or(rest.len(), |(at, _)| at)].trim()
    }

    /// The first `N` numbers, or as many as there are, and their count. There must be `least`.
    pub fn numbers<const N: usize>(&self, least: usize) -> Result<([f64; N], usize)> {
        let (mut numbers, mut count) = ([0.0; N], 0);
        for (slot, word) in numbers.iter_mut().zip(self.words()) {
            *slot =
                number(word).ok_or_else(|| self.malformed(format!("{} is not a number", quoted(word))))?;
            count += 1;
        }
        if count < least {
            let wanted = if least == 1 { "a number".into() } else { format!("{least} numbers") };
            return Err(self.malformed(format!("`{}` needs {wanted}, but has {count}", self.keyword())));
        }
        Ok((numbers, count))
    }

    pub fn error(&self, problem: impl Display) -> String {
        format!("line {}: {problem}", self.line)
    }

    /// An error that a cut in the middle of the line would explain.
    pub fn malformed(&self, problem: impl Display) -> String {
        if self.is_unfinished { self.error(format!("{CUT_OFF}: {problem}")) } else { self.error(problem) }
    }
}

/// Spaces part the numbers, so a comma in one can only be a decimal comma. It may be NaN or infinite.
pub fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let is_microsofts_nan = word.contains(".#") || word.contains("nan(");
        if is_microsofts_nan {
            Some(f64::NAN)
        } else {
            word.trim_end_matches(',').replace(',', ".").parse().ok()
        }
    })
}

pub fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name)
}

/// A name without what may have been meant as a comment, as in `oak #dark`.
pub fn before_comment(name: &str) -> &str {
    name.split('#').next().unwrap_or(name).trim_end()
}
