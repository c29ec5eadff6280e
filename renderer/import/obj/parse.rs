//! Reads the statements of an OBJ file into lists of vertices and faces.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::Result;
use super::outline::Outline;
use super::text::{CUT_OFF, Statement, statements, unquoted};
use crate::color::linear_from_srgb;
use crate::import::examples::{Examples, quoted};
use crate::import::limits::{self, MAX_COORDINATE_M, MAX_CORNER_PAIRS, MAX_FACE_CORNERS, MAX_NAME_BYTES};

/// The index of a texture coordinate or normal that a corner does not have.
pub const ABSENT: u32 = u32::MAX;
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// Indices from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Corner {
    pub position: u32,
    pub uv: u32,
    pub normal: u32,
}

pub struct Face {
    /// Three or more of [`Document::corners`].
    pub corners: Range<u32>,
    /// 0 for none.
    pub smoothing_group: u32,
}

#[derive(Default)]
pub struct Document {
    /// In 64 bits, for surveys that lie hundreds of kilometres from the origin.
    pub positions: Vec<DVec3>,
    /// Linear, for the first positions or none. They are as written until the whole file is read.
    pub colors: Vec<Vec3>,
    /// V runs up.
    pub uvs: Vec<Vec2>,
    /// Of unit length, or zero.
    pub normals: Vec<Vec3>,
    pub corners: Vec<Corner>,
    /// The faces of each node and material.
    pub parts: BTreeMap<(usize, usize), Vec<Face>>,
    pub outline: Outline,
    /// The name of each material that a face has. That of a face with none is empty.
    pub materials: Vec<String>,
    /// Each `mtllib`, with its line.
    pub libraries: Vec<(usize, String)>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Parser {
    document: Document,
    /// How long each of [`LISTS`] will be, since a face may come before its vertices.
    totals: [usize; 3],
    /// How many of each the faces so far reach.
    reached: [usize; 3],
    material: String,
    material_indices: FxHashMap<String, usize>,
    /// The key in [`Document::parts`], unless it has changed since the last face.
    part: Option<(usize, usize)>,
    smoothing_group: u32,
    smoothing_groups: FxHashMap<String, u32>,
    has_points_or_lines: bool,
    has_curves: bool,
    unknown: Examples,
}

pub fn parse(text: &str) -> Result<Document> {
    let mut parser = Parser { totals: count(text)?, ..Parser::default() };
    statements(text).try_for_each(|statement| parser.read(&statement))?;
    let Parser { mut document, has_points_or_lines, has_curves, unknown, .. } = parser;
    if document.positions.is_empty() {
        return Err(format!("it has no vertices: it is not OBJ, or {CUT_OFF}"));
    }
    if document.parts.is_empty() && !has_points_or_lines && !has_curves {
        return Err(format!("it has vertices but no faces: it is a point cloud, or {CUT_OFF}"));
    }
    make_linear(&mut document.colors);
    let warnings = [
        has_points_or_lines.then(|| "points and lines are left out".into()),
        has_curves.then(|| "free-form curves and surfaces are left out; export them as polygons".into()),
        unknown.list().map(|list| format!("these unknown statements are ignored: {list}")),
    ];
    document.warnings.extend(warnings.into_iter().flatten());
    Ok(document)
}

/// Vertex colours are sRGB, and run to 1 or to 255. What is not finite is white.
fn make_linear(colors: &mut [Vec3]) {
    /// Rounding and filtering take some colours a little over 1.
    const MAX_SHARE: f32 = 2.0;
    let are_codes = colors.iter().any(|color| color.is_finite() && color.max_element() > MAX_SHARE);
    for color in colors {
        let shares = if color.is_finite() { *color / if are_codes { 255.0 } else { 1.0 } } else { Vec3::ONE };
        *color = shares.clamp(Vec3::ZERO, Vec3::ONE).map(linear_from_srgb);
    }
}

/// Checks the limits before anything is stored. Returns the length of each of [`LISTS`].
fn count(text: &str) -> Result<[usize; 3]> {
    /// Up to this many corners, cutting a face up takes about as long as reading it.
    const QUICK_CORNERS: usize = 100;
    let (mut totals, mut triangles, mut corner_pairs) = ([0; 3], 0, 0);
    for statement in statements(text) {
        match &*statement.keyword() {
            "v" => totals[0] += 1,
            "vt" => totals[1] += 1,
            "vn" => totals[2] += 1,
            "f" | "fo" => match statement.words().count() {
                corners @ ..=MAX_FACE_CORNERS => {
                    triangles += corners.saturating_sub(2) as u64;
                    corner_pairs += if corners > QUICK_CORNERS { corners.pow(2) as u64 } else { 0 };
                }
                corners => {
                    let problem = format!("a face has {corners} corners; the limit is {MAX_FACE_CORNERS}");
                    return Err(statement.error(problem));
                }
            },
            _ => {}
        }
    }
    limits::TRIANGLES.check(triangles)?;
    if corner_pairs > MAX_CORNER_PAIRS {
        return Err(format!("it has too many faces of over {QUICK_CORNERS} corners; export it as triangles"));
    }
    totals.into_iter().try_for_each(|total| limits::VERTICES.check(total))?;
    Ok(totals)
}

impl Parser {
    fn read(&mut self, statement: &Statement) -> Result<()> {
        match &*statement.keyword() {
            "v" => self.read_position(statement)?,
            "vt" => {
                let uv = Vec2::from(statement.numbers(1)?.0.map(|number| number as f32));
                self.document.uvs.push(if uv.abs().cmple(Vec2::splat(MAX_COORDINATE_M as f32)).all() {
                    uv
                } else {
                    Vec2::ZERO
                });
                self.check_ending(statement, 1)?;
            }
            "vn" => {
                let normal = DVec3::from(statement.numbers(3)?.0);
                self.document.normals.push(normal.normalize_or_zero().as_vec3());
                self.check_ending(statement, 2)?;
            }
            "f" | "fo" => self.read_face(statement)?,
            "s" => self.read_smoothing_group(statement),
            "mtllib" => {
                let (names, libraries) = (name(statement)?, &mut self.document.libraries);
                if libraries.iter().all(|(_, known)| known != names) {
                    libraries.push((statement.line, names.into()));
                    limits::LIBRARIES.check(libraries.len())?;
                }
            }
            keyword @ ("o" | "g" | "usemtl") => {
                match keyword {
                    "o" => self.document.outline.start_object(name(statement)?),
                    "g" => self.document.outline.start_group(name(statement)?),
                    _ => self.material = unquoted(name(statement)?).into(),
                }
                self.part = None;
            }
            "p" | "l" => self.has_points_or_lines = true,
            "vp" | "cstype" | "deg" | "bmat" | "step" | "curv" | "curv2" | "surf" | "parm" | "trim"
            | "hole" | "scrv" | "sp" | "end" | "con" => self.has_curves = true,
            // Hints to Wavefront's own renderer.
            "mg" | "lod" | "bevel" | "c_interp" | "d_interp" | "ctech" | "stech" | "maplib" | "usemap"
            | "shadow_obj" | "trace_obj" => {}
            start if statement.is_unfinished && "usemtl".starts_with(start) => {
                return Err(statement.error(CUT_OFF));
            }
            keyword => self.unknown.add(keyword),
        }
        Ok(())
    }

    fn read_position(&mut self, statement: &Statement) -> Result<()> {
        let ([x, y, z, red, green, blue], count) = statement.numbers(3)?;
        let position = DVec3::new(x, y, z);
        if !position.is_finite() {
            return Err(statement.error("a vertex position is NaN or infinite"));
        }
        // The model's unit is not known yet, so this only rules out what no `scale` could mend.
        if position.abs().max_element() > MAX_COORDINATE_M * MAX_COORDINATE_M {
            return Err(
                statement.error(format!("a vertex lies {:e} from the origin", position.abs().max_element()))
            );
        }
        let Document { positions, colors, .. } = &mut self.document;
        // A fourth number alone is a weight, which only curves use.
        if count == 6 {
            colors.resize(positions.len(), Vec3::INFINITY);
            colors.push(DVec3::new(red, green, blue).as_vec3());
        }
        positions.push(position);
        self.check_ending(statement, 0)
    }

    /// OBJ has no end mark, but no exporter stops in mid-line on a vertex that no face has used.
    fn check_ending(&self, statement: &Statement, list: usize) -> Result<()> {
        match statement.is_unfinished && self.reached[list] < self.totals[list] {
            true => Err(statement.malformed(format!("it ends in a {} that no face uses", LISTS[list]))),
            false => Ok(()),
        }
    }

    fn read_smoothing_group(&mut self, statement: &Statement) {
        let group = statement.words().next().unwrap_or("off").to_lowercase();
        let next = self.smoothing_groups.len() as u32 + 1;
        self.smoothing_group = match &*group {
            "off" | "0" | "null" => 0,
            _ => *self.smoothing_groups.entry(group).or_insert(next),
        };
    }

    fn read_face(&mut self, statement: &Statement) -> Result<()> {
        let first = self.document.corners.len();
        for word in statement.words() {
            let corner = self.read_corner(statement, word)?;
            self.document.corners.push(corner);
        }
        let corners = &self.document.corners[first..];
        let form = |corner: &Corner| (corner.uv == ABSENT, corner.normal == ABSENT);
        if statement.is_unfinished
            && (corners.len() < 3 || corners.last().map(form) != corners.first().map(form))
        {
            return Err(statement.malformed("its last face is incomplete"));
        }
        if corners.len() < 3 {
            self.has_points_or_lines = true;
            self.document.corners.truncate(first);
            return Ok(());
        }
        let part = self.part.map_or_else(|| self.start_part(), Ok)?;
        let corners = first as u32..self.document.corners.len() as u32;
        let face = Face { corners, smoothing_group: self.smoothing_group };
        self.document.parts.entry(part).or_default().push(face);
        Ok(())
    }

    fn start_part(&mut self) -> Result<(usize, usize)> {
        let Document { outline, materials, parts, .. } = &mut self.document;
        let material = *self.material_indices.entry(self.material.clone()).or_insert_with_key(|name| {
            materials.push(name.clone());
            materials.len() - 1
        });
        let node = outline.current();
        limits::PARTS.check(outline.nodes.len().max(parts.len()))?;
        Ok(*self.part.insert((node, material)))
    }

    /// One of `v`, `v/vt`, `v//vn` and `v/vt/vn`.
    fn read_corner(&mut self, statement: &Statement, word: &str) -> Result<Corner> {
        let malformed =
            || statement.malformed(format!("{} is not a corner, such as `7` or `7/3/5`", quoted(word)));
        let so_far = [self.document.positions.len(), self.document.uvs.len(), self.document.normals.len()];
        let mut indices = [ABSENT; 3];
        for (list, field) in word.splitn(3, '/').enumerate() {
            // Some exporters write 0 for what they leave out.
            if list > 0 && matches!(field, "" | "0") {
                continue;
            }
            let number: i64 = field.parse().map_err(|_| malformed())?;
            let (index, count) = match number {
                ..0 => (so_far[list] as i64 + number, so_far[list]),
                _ => (number - 1, self.totals[list]),
            };
            if !(0..count as i64).contains(&index) {
                let reason = match number {
                    ..0 => format!("{count} come before it"),
                    0 => "they count from 1".into(),
                    _ => format!("the file has {count}"),
                };
                return Err(statement.error(format!("{} {number} is out of range: {reason}", LISTS[list])));
            }
            indices[list] = index as u32;
            self.reached[list] = self.reached[list].max(index as usize + 1);
        }
        let [position, uv, normal] = indices;
        Ok(Corner { position, uv, normal })
    }
}

/// Names are copied for each part that has them, so a long one would multiply.
fn name<'a>(statement: &'a Statement) -> Result<&'a str> {
    match statement.name() {
        name if name.len() <= MAX_NAME_BYTES => Ok(name),
        name => {
            Err(statement.error(format!("a name has {} bytes; the limit is {MAX_NAME_BYTES}", name.len())))
        }
    }
}
