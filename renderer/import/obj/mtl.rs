//! Reads the statements of an MTL file as they are written. What they mean is for `material`.

use std::path::PathBuf;

use glam::{DVec3, Vec2, Vec3};

use super::Result;
use super::text::{Statement, number, statements, unquoted};
use crate::import::examples::{Examples, quoted};
use crate::import::limits::MAX_INTENSITY;
use crate::import::texels::Channel;

/// A texture statement.
#[derive(Clone, Debug)]
pub struct Map {
    pub line: usize,
    pub file: String,
    pub scale: Vec2,
    pub offset: Vec2,
    pub is_clamped: bool,
    pub bump_strength: f32,
    pub channel: Option<Channel>,
}

/// One `newmtl`. A key that it does not give is `None`.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub library: PathBuf,
    /// Blender packs its own material into the classic keys, in a way that can be undone.
    pub is_from_blender: bool,
    pub ambient: Option<Vec3>,
    pub diffuse: Option<Vec3>,
    pub specular: Option<Vec3>,
    pub emission: Option<Vec3>,
    pub filter: Option<Vec3>,
    pub dissolve: Option<f32>,
    pub transparency: Option<f32>,
    pub exponent: Option<f32>,
    pub ior: Option<f32>,
    pub illumination_model: Option<u32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    pub diffuse_map: Option<Box<Map>>,
    pub specular_map: Option<Box<Map>>,
    pub emission_map: Option<Box<Map>>,
    pub dissolve_map: Option<Box<Map>>,
    pub roughness_map: Option<Box<Map>>,
    pub metallic_map: Option<Box<Map>>,
    pub normal_map: Option<Box<Map>>,
    pub bump_map: Option<Box<Map>>,
}

/// Hands each material to `take`, and adds the keys that have no effect to `ignored`.
pub fn parse(text: &str, ignored: &mut Examples, mut take: impl FnMut(Entry) -> Result<()>) -> Result<()> {
    let is_from_blender = text.trim_start().starts_with("# Blender");
    let mut entry = None;
    for statement in statements(text) {
        if statement.keyword() == "newmtl" {
            let next = Entry { name: unquoted(statement.name()).into(), is_from_blender, ..Entry::default() };
            entry.replace(next).map_or(Ok(()), &mut take)?;
        } else if let Some(entry) = &mut entry {
            entry.read(&statement, ignored)?;
        }
    }
    // Exporters do write libraries that hold only a comment.
    if entry.is_none() && statements(text).next().is_some() {
        return Err("it is not MTL: it has no `newmtl`".into());
    }
    entry.map_or(Ok(()), take)
}

impl Entry {
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        let maps = [
            &self.diffuse_map,
            &self.specular_map,
            &self.emission_map,
            &self.dissolve_map,
            &self.roughness_map,
            &self.metallic_map,
            &self.normal_map,
            &self.bump_map,
        ];
        maps.into_iter().filter_map(Option::as_deref)
    }

    fn read(&mut self, statement: &Statement, ignored: &mut Examples) -> Result<()> {
        let first_word = statement.words().next().unwrap_or("").to_ascii_lowercase();
        match &*statement.keyword() {
            keyword if first_word == "spectral" && !keyword.starts_with("map_") => {
                ignored.add(&format!("{keyword} spectral"));
            }
            "ka" => self.ambient = Some(color(statement)?),
            "kd" => self.diffuse = Some(color(statement)?),
            "ks" => self.specular = Some(color(statement)?),
            "ke" => self.emission = Some(color(statement)?),
            "tf" | "kt" => self.filter = Some(color(statement)?),
            "d" => self.dissolve = Some(values(statement, usize::from(first_word == "-halo"))?[0]),
            "tr" => self.transparency = Some(values(statement, 0)?[0]),
            "ns" => self.exponent = Some(values(statement, 0)?[0]),
            "ni" => self.ior = Some(values(statement, 0)?[0]),
            "illum" => self.illumination_model = Some(values(statement, 0)?[0] as u32),
            "pr" => self.roughness = Some(values(statement, 0)?[0]),
            "pm" => self.metallic = Some(values(statement, 0)?[0]),
            "map_kd" => self.diffuse_map = map(statement)?,
            "map_ks" => self.specular_map = map(statement)?,
            "map_ke" => self.emission_map = map(statement)?,
            "map_d" | "map_opacity" => self.dissolve_map = map(statement)?,
            "map_pr" => self.roughness_map = map(statement)?,
            "map_pm" => self.metallic_map = map(statement)?,
            "map_ns" if self.is_from_blender => self.roughness_map = map(statement)?,
            "map_refl" | "refl" if self.is_from_blender => self.metallic_map = map(statement)?,
            "norm" | "map_norm" | "map_normal" | "map_kn" => self.normal_map = map(statement)?,
            "bump" | "map_bump" => self.bump_map = map(statement)?,
            // The ambient colour stands in for indirect light, which is computed here.
            "map_ka" | "sharpness" | "map_aat" => {}
            // Some exporters write these for every material. The last two only qualify the others.
            "ps" | "pc" | "aniso" if number(&first_word) == Some(0.0) => {}
            "pcr" | "anisor" => {}
            keyword => ignored.add(keyword),
        }
        Ok(())
    }
}

/// From one to three numbers after `skipped` words. Negative ones become 0.
fn values(statement: &Statement, skipped: usize) -> Result<Vec<f32>> {
    let value = |word: &str| match number(word) {
        None => Err(statement.malformed(format!("{} is not a number", quoted(word)))),
        Some(value) if value.abs() <= MAX_INTENSITY => Ok(value.max(0.0) as f32),
        Some(value) => {
            let keyword = statement.keyword();
            Err(statement.error(format!("`{keyword}` must be from 0 to {MAX_INTENSITY:e}, not {value:e}")))
        }
    };
    let values = statement.words().skip(skipped).take(3).map(value).collect::<Result<Vec<_>>>()?;
    if values.is_empty() {
        return Err(statement.malformed(format!("`{}` needs a number", statement.keyword())));
    }
    Ok(values)
}

fn color(statement: &Statement) -> Result<Vec3> {
    /// The rows of the matrix to linear Rec. 709.
    const FROM_XYZ: [DVec3; 3] = [
        DVec3::new(3.2406, -1.5372, -0.4986),
        DVec3::new(-0.9689, 1.8758, 0.0415),
        DVec3::new(0.0557, -0.2040, 1.0570),
    ];
    let is_xyz = statement.words().next().is_some_and(|word| word.eq_ignore_ascii_case("xyz"));
    let color = match values(statement, usize::from(is_xyz))?[..] {
        [grey] => Vec3::splat(grey),
        [red, green, blue] => Vec3::new(red, green, blue),
        _ => return Err(statement.malformed(format!("`{}` needs 1 or 3 numbers", statement.keyword()))),
    };
    let converted = FROM_XYZ.map(|row| row.dot(color.as_dvec3()).clamp(0.0, MAX_INTENSITY) as f32);
    Ok(if is_xyz { converted.into() } else { color })
}

/// Options, and then a file name that may have spaces. `None` if it names no file.
fn map(statement: &Statement) -> Result<Option<Box<Map>>> {
    let mut map = Map {
        line: statement.line,
        file: String::new(),
        scale: Vec2::ONE,
        offset: Vec2::ZERO,
        is_clamped: false,
        bump_strength: 1.0,
        channel: None,
    };
    let mut rest = statement.name();
    loop {
        rest = read_options(statement, rest, &mut map)?;
        if !map.file.is_empty() || rest.is_empty() {
            break;
        }
        // Options belong in front, but `bump bricks.png -bm 0.5` is common.
        let is_option = |&(at, _): &(usize, &str)| {
            rest[..at].ends_with(char::is_whitespace) && argument_count(split_word(&rest[at..]).0).is_some()
        };
        let (file, options) =
            rest.split_at(rest.match_indices('-').find(is_option).map_or(rest.len(), |at| at.0));
        (map.file, rest) = (file.trim_end().into(), options);
    }
    map.file = unquoted(&map.file).into();
    // 3ds Max writes a lone dot for an empty slot.
    Ok((!matches!(&*map.file, "" | ".")).then(|| Box::new(map)))
}

/// The most numbers that an option takes, 0 if it takes one word, or `None` if it is no option.
fn argument_count(option: &str) -> Option<usize> {
    match &*option.to_ascii_lowercase() {
        "-s" | "-o" | "-t" => Some(3),
        "-mm" => Some(2),
        "-bm" | "-boost" | "-texres" => Some(1),
        "-clamp" | "-imfchan" | "-blendu" | "-blendv" | "-cc" | "-type" | "-colorspace" => Some(0),
        _ => None,
    }
}

/// Returns what follows the options at the start of `rest`.
fn read_options<'a>(statement: &Statement, mut rest: &'a str, map: &mut Map) -> Result<&'a str> {
    while let (option, after) = split_word(rest)
        && let Some(most) = argument_count(option)
    {
        let (word, after_word) = split_word(after);
        rest = if most == 0 { after_word } else { after };
        let mut numbers = Vec::new();
        while numbers.len() < most
            && let (word, after) = split_word(rest)
            && let Some(value) = number(word)
        {
            numbers.push(value as f32);
            rest = after;
        }
        if most > 0 && numbers.is_empty()
            || !numbers.iter().all(|value| f64::from(value.abs()) <= MAX_INTENSITY)
        {
            return Err(statement.malformed(format!("`{option}` needs a finite number")));
        }
        let pair = |default: f32| Vec2::new(numbers[0], numbers.get(1).copied().unwrap_or(default));
        match (&*option.to_ascii_lowercase(), &*word.to_ascii_lowercase()) {
            ("-s", _) => map.scale = pair(1.0),
            ("-o", _) => map.offset = pair(0.0),
            ("-bm", _) => map.bump_strength = numbers[0],
            ("-clamp", switch) => map.is_clamped = switch == "on",
            ("-imfchan", letter) => {
                let channel = ["r", "g", "b", "m"].iter().position(|known| *known == letter);
                map.channel = Some(channel.map_or(Channel::Luminance, Channel::One));
            }
            _ => {}
        }
    }
    Ok(rest)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
