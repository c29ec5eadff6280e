//! Triangles and their bounds.

use glam::{Affine3A, DAffine3, Vec2, Vec3, Vec4};

use super::instances::{Instance, Instances, instance_of};
use super::{Extra, Lookup, Lookups};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| Self { min: all.min.min(point), max: all.max.max(point) })
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// 0 for a point inside.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Whether a triangle may pass through it, by the separating axes of Akenine-Möller.
    pub fn meets(&self, corners: [Vec3; 3]) -> bool {
        let (half, [a, b, c]) =
            (self.size().as_dvec3() * 0.501, corners.map(|at| at.as_dvec3() - self.centre().as_dvec3()));
        let separates = |axis: glam::DVec3| {
            let (along, reach) =
                (glam::DVec3::new(axis.dot(a), axis.dot(b), axis.dot(c)), axis.abs().dot(half));
            along.min_element() > reach || along.max_element() < -reach
        };
        let mut across =
            [b - a, c - b, a - c].into_iter().flat_map(|edge| glam::DVec3::AXES.map(|axis| edge.cross(axis)));
        Self::around(corners).overlaps(self) && !separates((b - a).cross(c - a)) && !across.any(separates)
    }

    /// The box around both.
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box around a transformed copy.
    pub fn moved(&self, transform: Affine3A) -> Self {
        let centre = transform.transform_point3(self.centre());
        let half = transform.matrix3.abs() * (self.size() / 2.0);
        Self { min: centre - half, max: centre + half }
    }

    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|i| {
            Vec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min)
        })
    }
}

/// Triangles of one material in their own coordinates. Front faces wind counter-clockwise.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// In metres.
    pub positions: Vec<Vec3>,
    /// One per position, or empty for flat shading.
    pub normals: Vec<Vec3>,
    /// One per position, or empty. V runs down a texture.
    pub uvs: Vec<Vec2>,
    /// One per position, or empty.
    pub(crate) extras: Vec<Extra>,
    /// Indices of positions.
    pub triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// Flat-shaded, until it is given normals.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    /// Gives each position a normal.
    pub fn with_normals(self, normals: Vec<Vec3>) -> Self {
        Self { normals, ..self }
    }

    /// Gives each position texture coordinates.
    pub fn with_uvs(self, uvs: Vec<Vec2>) -> Self {
        Self { uvs, ..self }
    }

    /// Gives each position a linear colour with alpha, which multiplies the base colour.
    pub fn with_colors(self, colors: &[Vec4]) -> Self {
        Self { extras: colors.iter().map(|&color| Extra::new(Vec2::ZERO, color)).collect(), ..self }
    }

    /// Says what is wrong with one that was made in code.
    pub(crate) fn check(&self) -> Result<(), String> {
        let count = self.positions.len();
        let lists = [
            ("normals", self.normals.len()),
            ("texture coordinates", self.uvs.len()),
            ("colours", self.extras.len()),
        ];
        if let Some((what, given)) = lists.into_iter().find(|&(_, given)| given != 0 && given != count) {
            return Err(format!("it has {count} positions, but {given} {what}"));
        }
        if let Some(index) = self.triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
            return Err(format!("index {index} is out of range: it has {count} positions"));
        }
        let points = self
            .positions
            .iter()
            .chain(&self.normals)
            .copied()
            .chain(self.uvs.iter().map(|uv| uv.extend(0.0)));
        match points.into_iter().find(|point| !point.is_finite()) {
            Some(point) => Err(format!("a vertex cannot have {point}")),
            None => super::limits::TRIANGLES.check(self.triangles.len()),
        }
    }

    /// A parallelogram from `corner` along two edges. It faces `u × v`, and its texture covers it once.
    pub fn quad(corner: Vec3, u: Vec3, v: Vec3) -> Self {
        Self {
            positions: vec![corner, corner + u, corner + u + v, corner + v],
            normals: vec![u.cross(v).normalize_or_zero(); 4],
            uvs: vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO],
            extras: Vec::new(),
            triangles: vec![[0, 1, 2], [0, 2, 3]],
        }
    }

    /// A box that faces outwards. Its texture repeats every metre.
    pub fn cuboid(min: Vec3, max: Vec3) -> Self {
        let mut shape = Self::default();
        let corners = Bounds { min, max }.corners();
        let faces = [[4, 6, 2, 0], [1, 3, 7, 5], [0, 1, 5, 4], [6, 7, 3, 2], [2, 3, 1, 0], [4, 5, 7, 6]];
        for (index, face) in faces.into_iter().enumerate() {
            let (axis, first) = (index / 2, shape.positions.len() as u32);
            for point in face.map(|corner| corners[corner]) {
                shape.positions.push(point);
                shape.normals.push(if index % 2 == 0 { -Vec3::AXES[axis] } else { Vec3::AXES[axis] });
                shape.uvs.push([(point.z, -point.y), (point.x, point.z), (point.x, -point.y)][axis].into());
            }
            shape.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        }
        shape
    }

    /// A smooth ball.
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        const RINGS: u32 = 24;
        const COLUMNS: u32 = 2 * RINGS;
        let mut shape = Self::default();
        let sin_cos = |step: u32| (step as f32 * std::f32::consts::PI / RINGS as f32).sin_cos();
        for ring in 0..=RINGS {
            for column in 0..=COLUMNS {
                let ((across, y), (z, x)) = (sin_cos(ring), sin_cos(column % COLUMNS));
                // Rounding leaves sin(π) a little below zero, which would open the lower pole.
                let normal = Vec3::new(x * across.max(0.0), y, z * across.max(0.0));
                shape.positions.push(centre + normal * radius);
                shape.normals.push(normal);
                shape.uvs.push(Vec2::new(column as f32 / COLUMNS as f32, ring as f32 / RINGS as f32));
                if ring < RINGS && column < COLUMNS {
                    let (here, below) = (ring * (COLUMNS + 1) + column, (ring + 1) * (COLUMNS + 1) + column);
                    shape.triangles.extend([[here, here + 1, below], [here + 1, below + 1, below]]);
                }
            }
        }
        shape
    }

    /// Whether every triangle's vertices are there.
    pub(crate) fn is_sound(&self) -> bool {
        self.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < self.positions.len())
    }

    /// The same surface facing the other way: a box becomes a room.
    pub fn flipped(mut self) -> Self {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.normals.iter_mut().for_each(|normal| *normal = -*normal);
        self
    }
}

/// All triangles of a scene, in the scene's coordinates. None is degenerate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// Unit length, one per position.
    pub normals: Vec<Vec3>,
    /// One per position.
    pub uvs: Vec<Vec2>,
    /// One per position, or empty.
    pub extras: Vec<Extra>,
    pub triangles: Vec<[u32; 3]>,
    /// The material of each triangle.
    pub materials: Vec<u32>,
    /// Only a scene's still mesh has any. The fields above leave them out, and the methods take their triangles too.
    pub instances: Instances,
}

impl Mesh {
    /// Adds those triangles of a shape that have an area. Returns the shape's vertex for each new one.
    pub(crate) fn append(&mut self, shape: &Shape, material: u32, mesh_from_shape: DAffine3) -> Vec<u32> {
        let mut sources = Vec::new();
        let position = |vertex: u32| {
            mesh_from_shape.transform_point3(shape.positions[vertex as usize].as_dvec3()).as_vec3()
        };
        let normal_matrix = mesh_from_shape.matrix3.inverse().transpose();
        let mirrored = mesh_from_shape.matrix3.determinant() < 0.0;
        let mut shared: Vec<Option<u32>> = vec![None; shape.positions.len()];
        for &[a, b, c] in &shape.triangles {
            let triangle = if mirrored { [a, c, b] } else { [a, b, c] };
            let [a, b, c] = triangle.map(position);
            let Some(face_normal) = (b - a).cross(c - a).try_normalize() else { continue };
            let indices = triangle.map(|vertex| {
                shared[vertex as usize].unwrap_or_else(|| {
                    let index = self.positions.len() as u32;
                    let normal = shape
                        .normals
                        .get(vertex as usize)
                        .and_then(|n| (normal_matrix * n.as_dvec3()).try_normalize());
                    // A vertex with no normal of its own takes each face's, so it cannot be shared.
                    shared[vertex as usize] = normal.map(|_| index);
                    self.positions.push(position(vertex));
                    self.normals.push(normal.map_or(face_normal, |normal| normal.as_vec3()));
                    self.uvs.push(shape.uvs.get(vertex as usize).copied().unwrap_or(Vec2::ZERO));
                    sources.push(vertex);
                    index
                })
            });
            self.triangles.push(indices);
            self.materials.push(material);
        }
        self.add_extras(
            sources.len(),
            sources.iter().filter_map(|&at| shape.extras.get(at as usize).copied()),
        );
        sources
    }

    /// Gives the last `count` vertices their extras, of which there are that many or none.
    pub(crate) fn add_extras(&mut self, count: usize, extras: impl Iterator<Item = Extra>) {
        let mut extras = extras.peekable();
        if extras.peek().is_some() || !self.extras.is_empty() {
            self.extras.resize(self.positions.len() - count, Extra::NONE);
            self.extras.extend(extras.chain(std::iter::repeat(Extra::NONE)).take(count));
        }
    }

    pub fn extra(&self, vertex: usize) -> Extra {
        self.extras.get(vertex).copied().unwrap_or(Extra::NONE)
    }

    /// Its vertices and triangles, without their materials.
    pub(crate) fn hash_into(&self, hasher: &mut blake3::Hasher) {
        hasher.update(&self.positions.len().to_le_bytes()).update(bytemuck::cast_slice(&self.positions));
        hasher.update(bytemuck::cast_slice(&self.normals)).update(bytemuck::cast_slice(&self.uvs));
        hasher.update(bytemuck::cast_slice(&self.extras)).update(bytemuck::cast_slice(&self.triangles));
    }

    /// The mesh that stores a triangle, its number there, and the instance that places it.
    #[inline(always)]
    pub fn locate(&self, triangle: usize) -> (&Self, usize, Option<&Instance>) {
        match instance_of(triangle) {
            None => (self, triangle, None),
            Some((instance, own)) => {
                let instance = &self.instances.all[instance];
                (&self.instances.prototype_of(instance).mesh, own, Some(instance))
            }
        }
    }

    #[inline]
    pub fn material(&self, triangle: usize) -> u32 {
        let (mesh, own, _) = self.locate(triangle);
        mesh.materials[own]
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        let (mesh, own, instance) = self.locate(triangle);
        let corners @ [a, b, c] = mesh.at_corners(&mesh.positions, own);
        instance.map_or(corners, |it| [it.place(a), it.place(b), it.place(c)])
    }

    #[inline(always)]
    fn at_corners<T: Copy>(&self, values: &[T], triangle: usize) -> [T; 3] {
        // `map` is not inlined, which a ray tracer feels.
        let [a, b, c] = self.triangles[triangle];
        [values[a as usize], values[b as usize], values[c as usize]]
    }

    /// The front side's normal, as long as the triangle's area.
    #[inline]
    pub fn area_normal(&self, triangle: usize) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a) / 2.0
    }

    /// Blended from the vertices, and of any length. It is zero for a mesh that has none.
    pub fn normal_at(&self, triangle: usize, weights: Vec3) -> Vec3 {
        let (mesh, own, instance) = self.locate(triangle);
        let normal =
            if mesh.normals.is_empty() { Vec3::ZERO } else { mesh.blend(&mesh.normals, own, weights) };
        instance.map_or(normal, |instance| instance.turn_normal(normal))
    }

    /// Blends a per-vertex attribute by the barycentric `weights` of the corners of one of its own triangles.
    pub fn blend<T>(&self, values: &[T], triangle: usize, weights: Vec3) -> T
    where
        T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>,
    {
        let [a, b, c] = self.at_corners(values, triangle);
        a * weights.x + b * weights.y + c * weights.z
    }

    #[inline]
    pub fn lookups(&self, triangle: usize) -> Lookups {
        let (mesh, own, _) = self.locate(triangle);
        let extras = (!mesh.extras.is_empty()).then(|| mesh.at_corners(&mesh.extras, own));
        Lookups { uvs: mesh.at_corners(&mesh.uvs, own), extras }
    }

    #[inline]
    pub fn lookup(&self, triangle: usize, weights: Vec3) -> Lookup {
        self.lookups(triangle).at(weights)
    }

    /// One whose textures are averaged over `width_m`.
    pub fn blurred_lookup(&self, triangle: usize, weights: Vec3, width_m: f32) -> Lookup {
        self.lookups(triangle).around(weights, width_m, self.area_normal(triangle).length())
    }
}

/// The distance along a ray to a triangle, and the weights of its corners there (Möller and Trumbore).
pub fn intersect(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<(f32, Vec3)> {
    let (across, up) = (direction.cross(c - a), (origin - a).cross(b - a));
    let [distance, u, v] =
        [(c - a).dot(up), (origin - a).dot(across), direction.dot(up)].map(|x| x / (b - a).dot(across));
    let weights = Vec3::new(1.0 - u - v, u, v);
    (distance > 0.0 && weights.cmpge(Vec3::ZERO).all()).then_some((distance, weights))
}
