//! Reads `path = "models\new.glb"` as it was meant. To TOML that is a line break, and most such paths are errors.

/// Turns the backslashes that part folders in a quoted `path` or `bake` into slashes. Lines keep their numbers.
pub fn mend(text: &str) -> String {
    let (mut mended, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find(['"', '\'', '#']) {
        let (before, token) = rest.split_at(at);
        let (token, after) = token.split_at(token_length(token));
        mended += before;
        match token.starts_with('"') && !token.starts_with("\"\"\"") && is_path_key(before) {
            true => push_path(&mut mended, token),
            false => mended += token,
        }
        rest = after;
    }
    mended + rest
}

/// The length of the string or comment that `text` starts with.
fn token_length(text: &str) -> usize {
    let opener = ["\"\"\"", "'''"].into_iter().find(|quotes| text.starts_with(quotes)).unwrap_or(&text[..1]);
    let closer = if opener == "#" { "\n" } else { opener };
    let (bytes, mut at) = (text.as_bytes(), opener.len());
    while at < bytes.len() {
        if bytes[at..].starts_with(closer.as_bytes()) {
            return at + closer.len();
        }
        at += if bytes[at] == b'\\' && opener.starts_with('"') { 2 } else { 1 };
    }
    text.len()
}

fn is_path_key(before: &str) -> bool {
    let key = before.trim_end().strip_suffix('=').unwrap_or("").trim_end();
    let key =
        key.rsplit(|letter: char| letter.is_whitespace() || "{,.".contains(letter)).next().unwrap_or("");
    key.eq_ignore_ascii_case("path") || key.eq_ignore_ascii_case("bake")
}

/// Keeps the escapes that a program writes into a path: of a backslash, a quote or a code point.
fn push_path(mended: &mut String, mut path: &str) {
    while let Some((before, after)) = path.split_once('\\') {
        let is_code =
            |digits| after.get(1..=digits).is_some_and(|code| code.bytes().all(|at| at.is_ascii_hexdigit()));
        let kept = match after.as_bytes() {
            [b'\\' | b'"', ..] => 1,
            [b'u', ..] if is_code(4) => 1,
            [b'U', ..] if is_code(8) => 1,
            _ => 0,
        };
        mended.extend([before, if kept == 0 { "/" } else { "\\" }, &after[..kept]]);
        path = &after[kept..];
    }
    *mended += path;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_separators_of_quoted_paths_change() {
        assert_eq!(mend(r#"Path="C:\Users\new\tür.glb" # a\b"#), r#"Path="C:/Users/new/tür.glb" # a\b"#);
        assert_eq!(
            mend(r#"model = [{ name = "a\tb", path = "a\b" }]"#),
            r#"model = [{ name = "a\tb", path = "a/b" }]"#
        );
        assert_eq!(mend("# it's\nbake = \"a\\b\""), "# it's\nbake = \"a/b\"");
        for kept in [
            r#"path = "a\\b\u00fc\"""#,
            r"path = 'a\b'",
            r#"# path = "a\b""#,
            r#"name = 'path = "a\b"'"#,
            "\"\\",
        ] {
            assert_eq!(mend(kept), kept);
        }
    }
}
