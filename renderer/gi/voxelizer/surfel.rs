//! The surface element that holds light.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3, UVec3, Vec2Swizzles, Vec3, Vec3Swizzles};

use super::{CHUNK_SIDE, link_direction};
use crate::color::pack_rgbe;
use crate::gpu::shader_declarations;
use crate::scene::decals::{Coat, Painter};
use crate::scene::{Mesh, Scene};
use crate::trace::Emitters;
use crate::trace::path_tracer::Reflectance;

/// In a surfel's albedo: its emission is sampled by next-event estimation, so diffuse cones must not count it.
pub const IS_EMITTER: u32 = 1 << 30;
/// In a surfel's albedo: lights shine through it.
pub const CASTS_NO_SHADOW: u32 = 1 << 31;
/// In a surfel's normal: its last word says where its detail starts, and that begins with the emission.
pub const HAS_DETAIL: u32 = 1 << 30;
/// In a surfel's normal: it is no surface, and only holds the aperture of a link whose own line is free.
pub const IS_STUB: u32 = 1 << 31;
/// In a surfel's place: it is a movable object's.
pub const OF_OBJECT: u32 = 1 << 15;
/// In a surfel's place: its detail goes on with the bins of an aperture.
pub const HAS_BINS: u32 = 1 << 16;
/// In a surfel's place: after those come the two colours of a [`Pane`](super::draft::Pane), and one for each bin.
pub const HAS_TINTS: u32 = 1 << 17;
/// The link of a surfel that lies on none.
pub const NO_LINK: u32 = 6;

const NORMAL_BITS: i32 = 9;
const MAX_NORMAL_CODE: f32 = ((1 << (NORMAL_BITS - 1)) - 1) as f32;

shader_declarations!(const NORMAL_BITS, IS_EMITTER, CASTS_NO_SHADOW, HAS_DETAIL, IS_STUB, OF_OBJECT, HAS_BINS, HAS_TINTS, NO_LINK;);

/// One side of a cut. It belongs to the cell that sees it, so the two sides of a wall never mix.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Surfel {
    /// Four bits for each of the cell's coordinates in its chunk, then the link in three, three flags, and how
    /// far along the link the surface lies in fourteen.
    pub place: u32,
    /// The plane's normal, which faces the cell, in the octahedral map. Then four signed bits for each axis of the part
    /// of the vertex normal that lies in the plane, [`HAS_DETAIL`] and [`IS_STUB`].
    pub normal: u32,
    /// Ten bits for each channel, then [`IS_EMITTER`] and [`CASTS_NO_SHADOW`].
    pub albedo: u32,
    /// RGBE, but see [`HAS_DETAIL`].
    pub emission: u32,
}

/// A point of a mesh, and the direction from which it is seen.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub mesh: &'a Mesh,
    pub triangle: usize,
    pub weights: Vec3,
    pub direction: Vec3,
}

/// Makes the surfels of one level.
#[derive(Clone, Copy)]
pub struct SurfelBuilder<'a> {
    pub scene: &'a Scene,
    pub emitters: &'a Emitters,
    pub cell_m: f32,
}

impl Surfel {
    /// `along` runs from 0 at the cell's centre to 1 at its neighbour's.
    pub fn place_of(cell: IVec3, link: u32, along: f32) -> u32 {
        cell.dot(IVec3::new(1, 1 << 4, 1 << 8)) as u32
            | link << 12
            | ((along * 65535.0) as u32) << 16 & !(HAS_BINS | HAS_TINTS)
    }

    pub fn stub(cell: IVec3, link: u32) -> Self {
        Self { place: Self::place_of(cell, link, 1.0), normal: IS_STUB, ..Self::zeroed() }
    }

    /// One that reflects all light.
    pub fn white(place: u32, normal: Vec3) -> Self {
        Self {
            place,
            normal: pack_normals(normal, normal),
            albedo: pack_bits(Vec3::splat(1023.0), 10),
            emission: 0,
        }
    }

    pub fn cell(&self) -> IVec3 {
        (UVec3::new(self.place, self.place >> 4, self.place >> 8) & 15).as_ivec3()
    }

    pub fn link(&self) -> u32 {
        self.place >> 12 & 7
    }

    /// How far along its link the surface lies, up to 65,535.
    pub fn along(&self) -> u32 {
        self.place >> 16
    }

    pub fn is_loose(&self) -> bool {
        self.link() == NO_LINK
    }

    /// Where its detail starts.
    pub fn detail(&self) -> Option<usize> {
        (self.normal & HAS_DETAIL != 0).then_some(self.emission as usize)
    }

    /// The same surfel, for details that start at `first` and not at 0.
    pub fn with_details_at(self, first: u32) -> Self {
        Self { emission: self.emission + self.detail().map_or(0, |_| first), ..self }
    }

    /// Which eighth of its chunk it lies in, or 8 for a loose one. A chunk's surfels are in this order.
    pub fn octant(&self) -> u32 {
        if self.is_loose() { 8 } else { (self.cell() / (CHUNK_SIDE / 2)).dot(IVec3::new(1, 2, 4)) as u32 }
    }

    /// In cells from the chunk's corner.
    pub fn position(&self, details: &[u32]) -> Vec3 {
        match self.detail().filter(|_| self.is_loose()) {
            Some(first) => Vec3::from([1, 2, 3].map(|word| f32::from_bits(details[first + word]))),
            None => {
                let along = self.along() as f32 / 65535.0;
                self.cell().as_vec3() + 0.5 + link_direction(self.link()).as_vec3() * along
            }
        }
    }

    /// Gives it the colour of the decals on it.
    pub fn paint(&mut self, painter: &Painter, position: Vec3) {
        let (normal, codes) = (self.normal(), (UVec3::splat(self.albedo) >> UVec3::new(0, 10, 20)) & 1023);
        let bare = || Coat {
            base_color: codes.as_vec3() / 1023.0,
            metallic: 0.0,
            roughness: 1.0,
            emission: Vec3::ZERO,
            normal,
        };
        if let Some(coat) = painter.paint(0, position, normal, bare) {
            self.albedo = self.albedo & (IS_EMITTER | CASTS_NO_SHADOW)
                | pack_bits(coat.base_color.min(Vec3::ONE) * 1023.0, 10);
        }
    }

    pub fn normal(&self) -> Vec3 {
        let codes =
            IVec2::splat(self.normal as i32) << (32 - IVec2::new(1, 2) * NORMAL_BITS) >> (32 - NORMAL_BITS);
        let folded = codes.as_vec2() / MAX_NORMAL_CODE;
        let z = 1.0 - folded.abs().element_sum();
        (folded - folded.signum() * (-z).max(0.0)).extend(z).normalize()
    }
}

/// `packNormal` in `packing.glsl` is the twin of its first part.
fn pack_normals(flat: Vec3, smooth: Vec3) -> u32 {
    let bend = smooth.normalize_or(flat).reject_from_normalized(flat) * smooth.dot(flat).signum();
    let on_octahedron = flat / flat.abs().element_sum().max(1e-9);
    let near = on_octahedron.xy();
    let folded = if flat.z >= 0.0 { near } else { (1.0 - near.yx().abs()) * near.signum() };
    pack_bits((folded * MAX_NORMAL_CODE).extend(0.0), NORMAL_BITS as u32)
        | pack_bits(bend * 7.0, 4) << (2 * NORMAL_BITS)
}

/// Rounds each component to `width` bits of two's complement.
pub fn pack_bits(codes: Vec3, width: u32) -> u32 {
    let codes = codes.round().as_ivec3().as_uvec3() & ((1 << width) - 1);
    codes.x | codes.y << width | codes.z << (2 * width)
}

impl SurfelBuilder<'_> {
    pub fn surfel(
        &self,
        place: u32,
        Sighting { mesh, triangle, weights, direction }: Sighting<'_>,
    ) -> Surfel {
        let Self { scene, emitters, cell_m } = *self;
        let material = &scene.materials[mesh.material(triangle) as usize];
        let front = mesh.area_normal(triangle).normalize_or_zero();
        let is_front = front.dot(direction) < 0.0;
        let lookup = mesh.blurred_lookup(triangle, weights, cell_m);
        let coverage = if material.is_see_through() {
            material.coverage_at(&scene.textures, &mesh.lookup(triangle, weights))
        } else {
            1.0
        };
        let albedo = Reflectance::new(scene, material, &lookup).albedo() * coverage;
        Surfel {
            place,
            normal: pack_normals(if is_front { front } else { -front }, mesh.normal_at(triangle, weights)),
            albedo: pack_bits(albedo.min(Vec3::ONE) * 1023.0, 10)
                | if emitters.is_sampled_emitter(mesh.material(triangle)) { IS_EMITTER } else { 0 }
                | if material.casts_shadow { 0 } else { CASTS_NO_SHADOW },
            emission: if material.glows_on(is_front) {
                pack_rgbe(material.emission_at(&scene.textures, &lookup) * coverage)
            } else {
                0
            },
        }
    }
}
