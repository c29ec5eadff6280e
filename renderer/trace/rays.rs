//! Exact rays against a scene's triangles. Both sides count, and alpha masks cut holes.

use std::ops::Deref;

use glam::{Affine3A, Vec3, Vec4};

use super::bvh::{Bvh, Sums};
use crate::scene::instances::{Instances, instance_of, instanced_triangle};
use crate::scene::{Bounds, Lookup, Lookups, Material, Mesh, Scene};

/// A ray is followed through no more see-through surfaces than this.
pub const MAX_LAYERS: usize = 256;
/// In [`Packet::masks`], a triangle with no alpha mask.
const SOLID: u32 = u32::MAX;

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub triangle: usize,
    /// In multiples of the ray's direction.
    pub distance: f32,
    /// Barycentric weights of the triangle's corners, as [`Mesh::blend`] takes them.
    pub weights: Vec3,
}

/// Four triangles, one to a lane.
struct Packet {
    /// Indexed by corner, then axis.
    corners: [[Vec4; 3]; 3],
    triangles: [u32; 4],
    /// Indices into [`Index::masks`], or [`SOLID`].
    masks: [u32; 4],
}

struct Mask {
    material: u32,
    lookups: Lookups,
}

/// A point at which a ray passes through a triangle.
struct Crossing<'a> {
    triangle: usize,
    /// Only for a material that is not opaque all over.
    mask: Option<(&'a Material, Lookup)>,
    corners: &'a [[Vec4; 3]; 3],
    lane: usize,
}

impl Crossing<'_> {
    fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners.map(|corner| Vec3::from(corner.map(|axis| axis[self.lane])));
        (b - a).cross(c - a).normalize_or_zero()
    }
}

/// A tree over the triangles that a mesh stores.
struct Index {
    bvh: Bvh,
    packets: Vec<Packet>,
    masks: Vec<Mask>,
}

/// The upper level of the tree, whose leaves are instances.
struct Placed {
    bvh: Bvh,
    leaves: Vec<[u32; 4]>,
    prototypes: Vec<Index>,
    has_masks: bool,
    /// For each instance: its prototype, its box, and the transforms from the prototype and to it.
    instances: Vec<(usize, Bounds, [Affine3A; 2])>,
}

/// Answers ray queries. `S` is `&Scene` or `Arc<Scene>`.
pub struct Rays<S> {
    scene: S,
    own: Index,
    placed: Placed,
    /// For each of the mesh's own triangles, whether it casts a shadow. It is empty if all triangles do.
    casts_shadow: Vec<bool>,
    /// The same for each instance.
    instance_casts_shadow: Vec<bool>,
}

impl<S: Deref<Target = Scene>> Rays<S> {
    /// Rays against the scene's own mesh.
    pub fn new(scene: S) -> Self {
        let Rays { own, placed, casts_shadow, instance_casts_shadow, .. } = Rays::over(&*scene, &scene.mesh);
        Self { scene, own, placed, casts_shadow, instance_casts_shadow }
    }

    /// Rays against another mesh that uses the scene's materials.
    pub fn over(scene: S, mesh: &Mesh) -> Self {
        let casts = |material: &u32| scene.materials[*material as usize].casts_shadow;
        let has_shadowless = scene.materials.iter().any(|material| !material.casts_shadow);
        let of_instances = mesh.instances.all.iter().map(|it| &mesh.instances.prototype_of(it).material);
        Self {
            own: Index::new(&scene, mesh, 0.0),
            placed: Placed::new(&scene, &mesh.instances),
            casts_shadow: mesh.materials.iter().take_while(|_| has_shadowless).map(casts).collect(),
            instance_casts_shadow: of_instances.take_while(|_| has_shadowless).map(casts).collect(),
            scene,
        }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The first surface between `origin` and `origin + direction × reach`, see-through or not.
    pub fn nearest(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        self.nearest_of(origin, direction, reach, |_| true)
    }

    /// The same, among the triangles that count.
    pub fn nearest_of(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(usize) -> bool,
    ) -> Option<Hit> {
        let is_present =
            |(material, at): &(&Material, Lookup)| material.is_present_at(&self.scene.textures, at);
        self.trace::<false>(origin, direction, reach, |it| {
            counts(it.triangle) && it.mask.as_ref().is_none_or(is_present)
        })
    }

    /// The first surface of the scene's own mesh that a camera sees, which the back of a one-sided one is not.
    pub fn nearest_seen(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        self.nearest_of(origin, direction, f32::INFINITY, |triangle| {
            !self.scene.material_of(triangle).is_one_sided
                || self.scene.mesh.area_normal(triangle).dot(direction) < 0.0
        })
    }

    /// The first that lets no light straight through.
    pub fn nearest_solid(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        self.trace::<false>(origin, direction, reach, |it| self.is_solid(it))
    }

    /// Whether any such surface lies between `origin` and `origin + direction × reach`.
    pub fn is_blocked(&self, origin: Vec3, direction: Vec3, reach: f32) -> bool {
        self.trace::<true>(origin, direction, reach, |it| self.is_solid(it)).is_some()
    }

    /// The share of light that gets from `origin` to `origin + direction × reach`.
    pub fn passed(&self, origin: Vec3, direction: Vec3, reach: f32) -> Vec3 {
        self.passed_through(origin, direction, reach, |_| true)
    }

    /// The same for the light of a lamp or a sun, which only surfaces that cast shadows stop.
    pub fn unshadowed(&self, origin: Vec3, direction: Vec3, reach: f32) -> Vec3 {
        self.passed_through(origin, direction, reach, |it| {
            let of_instance = |(instance, _)| self.instance_casts_shadow.get(instance);
            instance_of(it.triangle).map_or(self.casts_shadow.get(it.triangle), of_instance) != Some(&false)
        })
    }

    /// The same, as if there were no solid surfaces.
    pub fn tint(&self, origin: Vec3, direction: Vec3, reach: f32) -> Vec3 {
        if self.own.masks.is_empty() && !self.placed.has_masks {
            Vec3::ONE
        } else {
            self.passed_through(origin, direction, reach, |it| !self.is_solid(it))
        }
    }

    fn passed_through(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(&Crossing<'_>) -> bool,
    ) -> Vec3 {
        let (Scene { textures, shading, .. }, mut passed) = (&*self.scene, Vec3::ONE);
        self.trace::<true>(origin, direction, reach, |crossing| {
            if counts(crossing) {
                passed *= crossing.mask.as_ref().map_or(Vec3::ZERO, |(material, at)| {
                    material.transmittance_at(
                        textures,
                        at,
                        *shading,
                        crossing.normal().dot(direction.normalize_or_zero()),
                    )
                });
            }
            passed == Vec3::ZERO
        });
        passed
    }

    fn is_solid(&self, crossing: &Crossing<'_>) -> bool {
        crossing.mask.as_ref().is_none_or(|(material, at)| material.is_solid_at(&self.scene.textures, at))
    }

    /// Calls `visit` once with each triangle whose box touches `bounds`, and with a few others nearby.
    pub fn triangles_near(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        self.own_triangles_near(bounds, &mut visit);
        self.instances_near(bounds, |instance| self.instanced_triangles_near(instance, bounds, &mut visit));
    }

    /// The same, leaving out instances.
    pub fn own_triangles_near(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        self.own.bvh.within(bounds, |leaf| distinct(&self.own.packets[leaf].triangles).for_each(&mut visit));
    }

    /// For [`Rays::sum_near`], with a value for each of the mesh's own triangles.
    pub fn sums(&self, values: &[u64]) -> Sums {
        self.own.bvh.sums(|leaf| {
            distinct(&self.own.packets[leaf].triangles).map(|at| values[at]).fold(0, u64::wrapping_add)
        })
    }

    /// As [`Rays::own_triangles_near`], but of many that lie well inside it only returns the sum of their values.
    pub fn sum_near(
        &self,
        bounds: &Bounds,
        sums: &Sums,
        mut visit: impl FnMut(usize, [Vec3; 3]),
    ) -> Option<u64> {
        self.own.bvh.sum_within(bounds, sums, |leaf| {
            let Packet { corners, triangles, .. } = &self.own.packets[leaf];
            for (lane, triangle) in distinct(triangles).enumerate() {
                visit(triangle, corners.map(|corner| Vec3::from(corner.map(|axis| axis[lane]))));
            }
        })
    }

    /// Calls `visit` with each instance whose box touches `bounds`.
    pub fn instances_near(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        let Placed { bvh, leaves, instances, .. } = &self.placed;
        bvh.within(bounds, |leaf| {
            distinct(&leaves[leaf]).filter(|&at| instances[at].1.overlaps(bounds)).for_each(&mut visit)
        });
    }

    pub fn instanced_triangles_near(&self, instance: usize, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        let (prototype, own, [_, prototype_from_scene]) = &self.placed.instances[instance];
        let shared = Bounds { min: own.min.max(bounds.min), max: own.max.min(bounds.max) };
        let Index { bvh, packets, .. } = &self.placed.prototypes[*prototype];
        bvh.within(&shared.moved(*prototype_from_scene), |leaf| {
            distinct(&packets[leaf].triangles)
                .for_each(|triangle| visit(instanced_triangle(instance, triangle)));
        });
    }

    /// Calls `visit` with each triangle of an instance that a line crosses, and with a few others nearby.
    pub fn instanced_triangles_along(&self, from: Vec3, to: Vec3, mut visit: impl FnMut(usize)) {
        self.placed.along(from, to - from, 1.0, |instance, _, packet, reach| {
            distinct(&packet.triangles).for_each(|triangle| visit(instanced_triangle(instance, triangle)));
            reach
        });
    }

    /// The watertight test of Woop, Benthin and Wald (2013). Corners are sheared so that the ray runs
    /// along an axis; two triangles then compute the same value for the edge they share.
    fn trace<const ANY: bool>(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mut stops: impl FnMut(&Crossing<'_>) -> bool,
    ) -> Option<Hit> {
        let z = direction.abs().max_position();
        let axes = [(z + 1) % 3, (z + 2) % 3, z];
        let [origin_x, origin_y, origin_z] = axes.map(|axis| Vec4::splat(origin[axis]));
        let per_z = direction[z].recip();
        let (shear_x, shear_y) = (direction[axes[0]] * per_z, direction[axes[1]] * per_z);
        let mut nearest = None;
        // `first` is the number of the first triangle of the packet's mesh.
        let mut test =
            |first: usize, masks: &[Mask], packet: &Packet, corners: &[[Vec4; 3]; 3], mut reach: f32| {
                let shear = |corner: &[Vec4; 3]| {
                    let z = corner[axes[2]] - origin_z;
                    (corner[axes[0]] - origin_x - z * shear_x, corner[axes[1]] - origin_y - z * shear_y, z)
                };
                let (a, b, c) = (shear(&corners[0]), shear(&corners[1]), shear(&corners[2]));
                let (u, v, w) = (c.0 * b.1 - c.1 * b.0, a.0 * c.1 - a.1 * c.0, b.0 * a.1 - b.1 * a.0);
                let inside = u.min(v).min(w).cmpge(Vec4::ZERO) | u.max(v).max(w).cmple(Vec4::ZERO);
                if !inside.any() {
                    return reach;
                }
                let sum = u + v + w;
                let distance = (u * a.2 + v * b.2 + w * c.2) * per_z / sum;
                let mut lanes = (inside & distance.cmpgt(Vec4::ZERO)).bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize & 3;
                    lanes &= lanes - 1;
                    let weights = Vec3::new(u[lane], v[lane], w[lane]) / sum[lane];
                    // Of coplanar triangles the first wins, not the one that this tree happens to reach first:
                    // an edit reshapes the whole tree, and must not change what rays see far from it.
                    let triangle = first + packet.triangles[lane] as usize;
                    let wins_tie = || nearest.is_some_and(|other: Hit| triangle < other.triangle);
                    let is_nearer = distance[lane] < reach || distance[lane] == reach && wins_tie();
                    // A leaf with few triangles repeats its last.
                    let is_repeat = lane > 0 && packet.triangles[lane - 1] == packet.triangles[lane];
                    let mask = || {
                        masks.get(packet.masks[lane] as usize).map(|mask| {
                            (&self.scene.materials[mask.material as usize], mask.lookups.at(weights))
                        })
                    };
                    if is_nearer && !is_repeat && stops(&Crossing { triangle, mask: mask(), corners, lane }) {
                        nearest = Some(Hit { triangle, distance: distance[lane], weights });
                        reach = if ANY { -1.0 } else { distance[lane] };
                    }
                }
                reach
            };
        let (Index { bvh, packets, masks }, mut left) = (&self.own, reach);
        bvh.along(origin, direction, reach, |leaf, reach| {
            left = test(0, masks, &packets[leaf], &packets[leaf].corners, reach);
            left
        });
        if left >= 0.0 && !self.placed.instances.is_empty() {
            // The triangles are tested where they stand in the scene, so that they meet their neighbours as copies would.
            self.placed.along(origin, direction, left, |instance, masks, packet, reach| {
                let Affine3A { matrix3, translation } = self.placed.instances[instance].2[0];
                let place = |[x, y, z]: [Vec4; 3]| {
                    [0, 1, 2].map(|at| {
                        x * matrix3.x_axis[at]
                            + y * matrix3.y_axis[at]
                            + z * matrix3.z_axis[at]
                            + translation[at]
                    })
                };
                test(instanced_triangle(instance, 0), masks, packet, &packet.corners.map(place), reach)
            });
        }
        nearest
    }
}

/// A leaf with few items repeats its last.
fn distinct(leaf: &[u32; 4]) -> impl Iterator<Item = usize> {
    leaf.chunk_by(|a, b| a == b).map(|repeats| repeats[0] as usize)
}

impl Index {
    /// Each triangle's box is wider by `margin`.
    fn new(scene: &Scene, mesh: &Mesh, margin: f32) -> Self {
        let boxes = (0..mesh.triangles.len()).map(|triangle| Bounds::around(mesh.corners(triangle)));
        let (bvh, leaves) = Bvh::new(boxes.map(|it| Bounds { min: it.min - margin, max: it.max + margin }));
        let mut masks = Vec::new();
        let mut mask_of = |triangle: u32| {
            let material = mesh.materials[triangle as usize];
            if scene.materials[material as usize].is_opaque() {
                return SOLID;
            }
            masks.push(Mask { material, lookups: mesh.lookups(triangle as usize) });
            masks.len() as u32 - 1
        };
        let pack = |triangles: [u32; 4]| {
            let lanes = triangles.map(|triangle| mesh.corners(triangle as usize));
            let corners =
                [0, 1, 2].map(|corner| [0, 1, 2].map(|axis| lanes.map(|lane| lane[corner][axis]).into()));
            Packet { corners, triangles, masks: triangles.map(&mut mask_of) }
        };
        let packets = leaves.into_iter().map(pack).collect();
        Self { bvh, packets, masks }
    }
}

impl Placed {
    fn new(scene: &Scene, Instances { prototypes, all, .. }: &Instances) -> Self {
        let (bvh, leaves) = Bvh::new(all.iter().map(|instance| instance.bounds));
        // What rounds a point of the scene moves it this far in a prototype.
        let (mut margins, rounding) = (
            vec![0.0_f32; prototypes.len()],
            clearance(&[scene.bounds.min, scene.bounds.max, Vec3::ZERO]) / 4.0,
        );
        let place = |instance: &crate::scene::instances::Instance| {
            let (prototype, inverse) = (instance.prototype as usize, instance.scene_from_prototype.inverse());
            margins[prototype] =
                margins[prototype].max((inverse.matrix3.abs() * Vec3::splat(rounding)).max_element());
            (prototype, instance.bounds, [instance.scene_from_prototype, inverse])
        };
        let instances = all.iter().map(place).collect();
        let prototypes: Vec<_> =
            prototypes.iter().zip(margins).map(|(it, margin)| Index::new(scene, &it.mesh, margin)).collect();
        Self {
            bvh,
            leaves,
            has_masks: prototypes.iter().any(|it| !it.masks.is_empty()),
            prototypes,
            instances,
        }
    }

    /// As [`Bvh::along`], for the packets of each instance.
    fn along(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mut visit: impl FnMut(usize, &[Mask], &Packet, f32) -> f32,
    ) {
        self.bvh.along(origin, direction, reach, |leaf, mut left| {
            for instance in distinct(&self.leaves[leaf]) {
                let (prototype, _, [_, inverse]) = &self.instances[instance];
                let Index { bvh, packets, masks } = &self.prototypes[*prototype];
                if left >= 0.0 {
                    bvh.along(
                        inverse.transform_point3(origin),
                        inverse.transform_vector3(direction),
                        left,
                        |leaf, reach| {
                            left = visit(instance, masks, &packets[leaf], reach);
                            left
                        },
                    );
                }
            }
            left
        });
    }
}

/// How far off a triangle a ray has to start, so that rounding cannot put it on the other side.
pub fn clearance(corners: &[Vec3; 3]) -> f32 {
    /// About thirty units in the last place of the largest coordinate.
    const SHARE: f32 = 4e-6;
    corners[0].abs().max(corners[1].abs()).max(corners[2].abs()).max_element() * SHARE
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;
    use crate::scene::{Alpha, SceneBuilder, Shape, Texture, Wrap};

    #[test]
    fn no_ray_escapes_a_ball_through_an_edge_or_a_corner() {
        let mut builder = SceneBuilder::new("ball");
        let (material, centre) = (builder.material(Material::new(Vec3::ONE)), Vec3::new(30.1, -7.3, 0.2));
        builder.add(Shape::sphere(centre, 1.7), material);
        let scene = builder.build();
        let rays = Rays::new(&scene);
        for triangle in 0..scene.mesh.triangles.len() {
            let [a, b, c] = scene.mesh.corners(triangle);
            for origin in [centre, centre + 0.37] {
                for target in [a, a.midpoint(b), b.midpoint(c), c.lerp(a, 0.3)] {
                    let hit =
                        rays.nearest(origin, target - origin, f32::INFINITY).expect("the ball is closed");
                    assert!(
                        scene.mesh.blend(&scene.mesh.positions, hit.triangle, hit.weights).distance(target)
                            < 1e-4
                    );
                    assert!(rays.is_blocked(origin, target - origin, 1.01));
                    assert!(!rays.is_blocked(origin, target - origin, 0.99));
                }
            }
        }
    }

    #[test]
    fn rays_pass_through_the_holes_of_an_alpha_mask() {
        let mut builder = SceneBuilder::new("grille");
        let texture =
            builder.texture(Texture::new(UVec2::new(2, 1), vec![[0; 4], [255; 4]], true, [Wrap::Clamp; 2]));
        let plain = Material::new(Vec3::ONE);
        let masked =
            Material { alpha: Alpha::Mask(0.5), ..plain.clone() }.textured(crate::Slot::BaseColor, texture);
        for (material, z) in [(masked, 1.0), (plain, 2.0)] {
            let material = builder.material(material);
            builder.add(Shape::quad(Vec3::Z * z, Vec3::X, Vec3::Y), material);
        }
        let scene = builder.build();
        let rays = Rays::new(&scene);
        let distance = |x| rays.nearest(Vec3::new(x, 0.5, 0.0), Vec3::Z, 9.0).unwrap().distance.round();
        assert_eq!([distance(0.25), distance(0.75)], [2.0, 1.0]);
    }

    #[test]
    fn of_coplanar_triangles_the_first_is_hit() {
        let mut builder = SceneBuilder::new("pile");
        let material = builder.material(Material::new(Vec3::ONE));
        for size in [4.0, 1.0, 64.0, 2.0, 32.0, 8.0, 16.0, 128.0, 256.0] {
            builder.add(Shape::quad(Vec3::ZERO, Vec3::X * size, Vec3::Y * size), material);
        }
        let scene = builder.build();
        let origin = Vec3::new(0.5, 0.25, 1.0) - scene.origin.as_vec3();
        assert_eq!(Rays::new(&scene).nearest(origin, Vec3::NEG_Z, 9.0).unwrap().triangle, 0);
    }

    #[test]
    fn an_empty_scene_blocks_nothing() {
        assert!(!Rays::new(&SceneBuilder::new("empty").build()).is_blocked(
            Vec3::ZERO,
            Vec3::X,
            f32::INFINITY
        ));
    }
}
