//! Undoes the one change that `toml_edit` makes unasked: it prints dotted keys with the same first part together.

use std::collections::HashMap;

use toml_edit::{Document, Table};

/// A key from the root on, and where its value starts and ends in the text.
type Line = (Vec<String>, [usize; 2]);

/// `printed` with the keys of each table in the order that `earlier` has them in. A new key stays behind
/// the one that it follows. Lists of tables are left alone, since their entries have no names to go by.
pub fn restored(printed: String, earlier: &str) -> String {
    let places: HashMap<_, _> = tables(earlier).into_iter().flatten().collect();
    let mut text = printed.clone();
    for lines in tables(&printed) {
        let Some((_, [first, _])) = lines.first() else { continue };
        let start = comments_before(&printed, *first);
        let (mut end, mut place, mut pieces) = (start, 0, Vec::new());
        for (key, [_, value_end]) in &lines {
            let from = end;
            end = printed[*value_end..].find('\n').map_or(printed.len(), |rest| value_end + rest + 1);
            place = places.get(key).map_or(place, |[start, _]| *start);
            pieces.push((place, &printed[from..end]));
        }
        pieces.sort_by_key(|(place, _)| *place);
        text.replace_range(start..end, &String::from_iter(pieces.into_iter().map(|(_, piece)| piece)));
    }
    text
}

/// Where the comments and blank lines above the line with this offset start.
fn comments_before(text: &str, offset: usize) -> usize {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let above = text[..start].split_inclusive('\n').rev();
    start - above.take_while(|line| !line.trim_start().starts_with('[')).map(str::len).sum::<usize>()
}

fn tables(text: &str) -> Vec<Vec<Line>> {
    fn collect(table: &Table, path: &[String], all: &mut Vec<Vec<Line>>) {
        let line = |(keys, value): (Vec<&toml_edit::Key>, &toml_edit::Value)| {
            let key = path.iter().cloned().chain(keys.iter().map(|key| key.get().into())).collect();
            value.span().map(|span| (key, [span.start, span.end]))
        };
        if !table.is_dotted() {
            let mut lines: Vec<Line> = table.get_values().into_iter().filter_map(line).collect();
            lines.sort_by_key(|(_, span)| *span);
            all.push(lines);
        }
        for (name, inner) in table.iter().filter_map(|(name, item)| Some((name, item.as_table()?))) {
            collect(inner, &[path, &[name.into()]].concat(), all);
        }
    }
    let mut all = Vec::new();
    Document::parse(text).iter().for_each(|document| collect(document, &[], &mut all));
    all
}

#[cfg(test)]
mod tests {
    use super::restored;

    #[test]
    fn keys_go_back_with_their_comments_and_a_new_one_stays_in_its_group() {
        let earlier = "[s]\na.x = 1\n# Two\nb.x = [\n  2,\n]  # of them\na.y = 3\n\n[t]\nz = 1\n";
        let printed = "[s]\na.y = 4\na.z = 5\n# Two\nb.x = [\n  2,\n]  # of them\n\n[t]\nz = 1\n";
        let expected = "[s]\n# Two\nb.x = [\n  2,\n]  # of them\na.y = 4\na.z = 5\n\n[t]\nz = 1\n";
        assert_eq!(restored(printed.into(), earlier), expected);
    }
}
