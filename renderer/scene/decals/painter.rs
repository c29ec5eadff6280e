//! What the decals leave on a point of a surface. `shaders/decals/paint.comp` is its twin.

use glam::{Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;

use super::{Blend, Border, DECAL_DEPTH_FADE, Decal};
use crate::scene::{Bounds, Scene, Shading, Texture};

/// Space is cut into this many slabs along each axis.
const SLABS: usize = 128;

/// What decals change of a surface.
#[derive(Clone, Copy, Debug)]
pub struct Coat {
    pub base_color: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub emission: Vec3,
    pub normal: Vec3,
}

struct Ready {
    decal: Decal,
    decal_from_offset: Mat3,
    opacity: f32,
    /// The colours of both are multiplied by their alpha.
    map: Option<Texture>,
    emission_map: Option<Texture>,
}

/// A scene's decals at time 0.
pub struct Painter {
    decals: Vec<Ready>,
    bounds: Bounds,
    /// For each axis and slab, a bit for each decal that reaches into it.
    slabs: [Vec<Vec<u64>>; 3],
    first_movable: usize,
    is_pbr: bool,
}

impl Painter {
    pub fn new(scene: &Scene) -> Self {
        Self::of(scene, |_| true)
    }

    /// With only some of them.
    pub fn of(scene: &Scene, counts: impl Fn(&Decal) -> bool) -> Self {
        let (all, mut maps) = (&scene.dressing.decals, FxHashMap::default());
        let mut premultiplied = |map: &Option<Texture>| {
            map.as_ref().map(|map| maps.entry(map.hash).or_insert_with(|| map.premultiplied()).clone())
        };
        let ready = |decal: &Decal| Ready {
            decal: decal.clone(),
            decal_from_offset: decal.decal_from_offset(),
            opacity: decal.opacity_at(0.0),
            map: premultiplied(&decal.map),
            emission_map: premultiplied(&decal.emission_map),
        };
        let decals: Vec<_> = all
            .all
            .iter()
            .filter(|decal| counts(decal))
            .map(ready)
            .filter(|ready| ready.opacity > 0.0)
            .collect();
        let boxes: Vec<_> = decals.iter().map(|ready| ready.decal.bounds()).collect();
        let bounds = Bounds::around(boxes.iter().flat_map(|each| [each.min, each.max]));
        let slabs = [0, 1, 2].map(|axis| {
            let mut slabs = vec![vec![0; decals.len().div_ceil(64)]; SLABS];
            for (index, each) in boxes.iter().enumerate() {
                let reached = slab_of(&bounds, each.min, axis)..=slab_of(&bounds, each.max, axis);
                slabs[reached].iter_mut().for_each(|words| words[index / 64] |= 1 << (index % 64));
            }
            slabs
        });
        let first_movable = all.first_movable.unwrap_or(usize::MAX);
        Self { decals, bounds, slabs, first_movable, is_pbr: scene.shading == Shading::Pbr }
    }

    pub fn may_paint(&self, bounds: &Bounds) -> bool {
        self.bounds.overlaps(bounds)
    }

    /// `None` where no decal lies. `normal` is that of the vertices, on the side that is seen.
    pub fn paint(
        &self,
        triangle: usize,
        position: Vec3,
        normal: Vec3,
        bare: impl Fn() -> Coat,
    ) -> Option<Coat> {
        if self.decals.is_empty() || self.bounds.distance_to(position) > 0.0 {
            return None;
        }
        let [x, y, z] = [0, 1, 2].map(|axis| &self.slabs[axis][slab_of(&self.bounds, position, axis)]);
        let mut coat = None;
        for (word, group) in self.decals.chunks(64).enumerate() {
            let mut left = x[word] & y[word] & z[word];
            while left != 0 {
                let ready = &group[left.trailing_zeros() as usize];
                left &= left - 1;
                let local = ready.decal_from_offset * (position - ready.decal.centre());
                let weight = ready.opacity * ready.decal.weight(local, normal);
                if weight > 0.0
                    && (ready.decal.is_on_objects
                        || triangle < self.first_movable
                        || crate::scene::instances::instance_of(triangle).is_some())
                {
                    let coat = coat.get_or_insert_with(&bare);
                    ready.apply(coat, local.truncate(), weight, self.is_pbr.then_some(normal));
                }
            }
        }
        coat
    }
}

fn slab_of(bounds: &Bounds, point: Vec3, axis: usize) -> usize {
    (((point - bounds.min)[axis] / bounds.size()[axis] * SLABS as f32) as usize).min(SLABS - 1)
}

impl Decal {
    /// How much it covers, before its map and its opacity.
    pub(super) fn weight(&self, local: Vec3, normal: Vec3) -> f32 {
        let half = self.size_m / 2.0;
        let inside_m = match self.is_round {
            true => (1.0 - (local / half).truncate().length()) * half.truncate().min_element(),
            false => (half - local.abs()).truncate().min_element(),
        };
        let (gone, per_cosine) = self.angle_ramp();
        let ramps = Vec3::new(
            inside_m / self.feather_m.max(1e-6),
            (1.0 - local.z.abs() / half.z) / DECAL_DEPTH_FADE,
            (normal.dot(self.facing()) - gone) * per_cosine,
        )
        .clamp(Vec3::ZERO, Vec3::ONE);
        (ramps * ramps * (3.0 - 2.0 * ramps)).element_product()
    }

    /// The normal of a surface that faces it.
    fn facing(&self) -> Vec3 {
        let axes = self.world_from_decal.matrix3;
        (axes.x_axis.cross(axes.y_axis) * axes.determinant().signum()).normalize_or_zero().as_vec3()
    }
}

impl Ready {
    /// Without the surface's `normal`, the normal map is left out.
    fn apply(&self, coat: &mut Coat, local: Vec2, weight: f32, normal: Option<Vec3>) {
        let (decal, size_m) = (&self.decal, self.decal.size_m.truncate());
        let uv = sliced(size_m / 2.0 + local * Vec2::new(1.0, -1.0), size_m, decal.fitted_border());
        let texel = |map: &Option<Texture>| map.as_ref().map(|map| map.sample(uv, 0.0));
        let paint = texel(&self.map).unwrap_or(Vec4::ONE) * weight;
        let (alpha, color) = (paint.w, decal.color * paint.xyz());
        let (kept, added) = match decal.blend {
            Blend::Over => (Vec3::splat(1.0 - alpha), color),
            Blend::Multiply => (1.0 - alpha + color, Vec3::ZERO),
        };
        let glow = texel(&self.emission_map).map_or(paint.xyz(), |texel| texel.xyz() * alpha);
        coat.base_color = coat.base_color * kept + added;
        coat.emission = coat.emission * kept + decal.emission * glow;
        if let Some(metallic) = decal.painted_metallic() {
            coat.metallic += (metallic - coat.metallic) * alpha;
        }
        if let Some(roughness) = decal.painted_roughness() {
            let roughness = roughness * texel(&decal.roughness_map).map_or(1.0, |texel| texel.y);
            coat.roughness += (roughness - coat.roughness) * alpha;
        }
        if let Some((texel, normal)) = texel(&decal.normal_map).zip(normal) {
            let bend = texel.xyz() * 2.0 - 1.0;
            let [right, up] = [0, 1].map(|axis| {
                self.decal_from_offset.row(axis).reject_from_normalized(normal).normalize_or_zero()
            });
            let mapped = (right * bend.x + up * bend.y) * decal.normal_scale + normal * bend.z;
            coat.normal = coat.normal.lerp(mapped.normalize_or(normal), alpha).normalize_or(normal);
        }
    }
}

/// Where a point lies on the maps, given its distance from the decal's top left corner.
pub(super) fn sliced(at_m: Vec2, size_m: Vec2, Border { share, width_m }: Border) -> Vec2 {
    let along = |from_m: Vec2, span_m: Vec2| {
        ((at_m - from_m) / span_m.max(Vec2::splat(1e-6))).clamp(Vec2::ZERO, Vec2::ONE)
    };
    along(Vec2::ZERO, width_m.xy()) * share.xy()
        + along(width_m.xy(), size_m - width_m.xy() - width_m.zw()) * (1.0 - share.xy() - share.zw())
        + along(size_m - width_m.zw(), width_m.zw()) * share.zw()
}
