//! Shapes that are stored once and placed many times.
//!
//! Their triangles are numbered with the instance in the upper half of a `usize`, so all that takes a [`Mesh`] and a
//! triangle takes theirs too.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::{Bounds, Material, MaterialId, Mesh, Shape};

/// A scene is instanced if that spares it this many triangles. A smaller one is quicker as one mesh.
const MIN_SPARED_TRIANGLES: usize = 250_000;
/// A shape with fewer triangles costs more as an instance than as a copy, unless it alone spares that many.
const MIN_SHAPE_TRIANGLES: usize = 64;

/// A shape with its material, and where it stands.
pub type Placement = (Arc<Shape>, MaterialId, DAffine3);

/// One shape with one material, in its own coordinates. For the instances that mirror it, it is flipped along X.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub mesh: Mesh,
    pub material: u32,
    pub bounds: Bounds,
    pub hash: blake3::Hash,
    shape: Arc<Shape>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub prototype: u32,
    /// It does not mirror.
    pub scene_from_prototype: Affine3A,
    pub bounds: Bounds,
    pub name: String,
    scene_from_shape: DAffine3,
    /// How many of its mesh's own vertices and triangles were added before it.
    after: [u32; 2],
}

impl Instance {
    /// [`Rays`](crate::trace::rays::Rays) does the same to four points at once, and must round alike.
    #[inline]
    pub fn place(&self, point: Vec3) -> Vec3 {
        let Affine3A { matrix3, translation } = self.scene_from_prototype;
        (matrix3.x_axis * point.x + matrix3.y_axis * point.y + matrix3.z_axis * point.z + translation).into()
    }

    pub fn turn_normal(&self, normal: Vec3) -> Vec3 {
        (self.scene_from_prototype.matrix3.inverse().transpose() * normal).normalize_or_zero()
    }

    /// The most that it stretches an axis.
    pub fn stretch(&self) -> f32 {
        (0..3).map(|axis| self.scene_from_prototype.matrix3.col(axis).length()).fold(0.0, f32::max)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Instances {
    pub prototypes: Vec<Prototype>,
    pub all: Vec<Instance>,
    known: FxHashMap<(usize, u32, bool), u32>,
}

impl PartialEq for Instances {
    fn eq(&self, other: &Self) -> bool {
        self.all.len() == other.all.len() && self.hash() == other.hash()
    }
}

/// The number of an instance's triangle.
pub fn instanced_triangle(instance: usize, triangle: usize) -> usize {
    const { assert!(usize::BITS == 64) };
    (instance + 1) << 32 | triangle
}

/// The instance that a triangle belongs to, and its number in the prototype.
#[inline(always)]
pub fn instance_of(triangle: usize) -> Option<(usize, usize)> {
    Some(((triangle >> 32).checked_sub(1)?, triangle as u32 as usize))
}

/// For each placement, whether it becomes an instance. What glows never does, since each copy is a light of its own.
pub fn choose(placements: &[Placement], materials: &[Material]) -> Vec<bool> {
    let key = |(shape, material, _): &Placement| (Arc::as_ptr(shape), *material);
    let can_be = |(_, material, placement): &Placement| {
        let inverse = placement.as_affine3a().inverse();
        materials[material.0 as usize].emission == Vec3::ZERO && inverse.is_finite() && placement.is_finite()
    };
    let mut copies = FxHashMap::<_, (usize, usize)>::default();
    for placement in placements.iter().filter(|it| can_be(it)) {
        copies.entry(key(placement)).or_insert((placement.0.triangles.len(), 0)).1 += 1;
    }
    let spared = |&(triangles, count): &(usize, usize)| triangles * (count - 1);
    copies.retain(|_, it| it.1 > 1 && it.0 >= MIN_SHAPE_TRIANGLES || spared(it) >= MIN_SPARED_TRIANGLES);
    let is_worth_it = copies.values().map(spared).sum::<usize>() >= MIN_SPARED_TRIANGLES;
    placements.iter().map(|it| is_worth_it && copies.contains_key(&key(it)) && can_be(it)).collect()
}

/// The triangles that are stored for these placements.
pub fn stored_triangles(placements: &[Placement], is_instanced: &[bool]) -> u64 {
    let mut met = rustc_hash::FxHashSet::default();
    let stored = placements.iter().zip(is_instanced);
    let stored = stored.filter(|((shape, material, _), is_instanced)| {
        !**is_instanced || met.insert((Arc::as_ptr(shape), *material))
    });
    stored.map(|((shape, ..), _)| shape.triangles.len() as u64).sum()
}

impl Instances {
    pub fn prototype_of(&self, instance: &Instance) -> &Prototype {
        &self.prototypes[instance.prototype as usize]
    }

    /// As often as they are placed.
    pub fn triangle_count(&self) -> usize {
        self.all.iter().map(|it| self.prototype_of(it).mesh.triangles.len()).sum()
    }

    pub fn hash(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for instance in &self.all {
            hasher.update(self.prototype_of(instance).hash.as_bytes());
            hasher.update(bytemuck::cast_slice(&instance.scene_from_prototype.to_cols_array()));
            hasher.update(&self.prototype_of(instance).material.to_le_bytes());
        }
        hasher.finalize()
    }
}

impl Mesh {
    pub(crate) fn add_instance(&mut self, (shape, material, scene_from_shape): &Placement, name: String) {
        let Instances { prototypes, all, known } = &mut self.instances;
        let is_mirrored = scene_from_shape.matrix3.determinant() < 0.0;
        let flip = DAffine3::from_scale(DVec3::ONE.with_x(if is_mirrored { -1.0 } else { 1.0 }));
        let prototype =
            *known.entry((Arc::as_ptr(shape).addr(), material.0, is_mirrored)).or_insert_with(|| {
                let mut mesh = Mesh::default();
                mesh.append(shape, material.0, flip);
                let mut hasher = blake3::Hasher::new();
                mesh.hash_into(&mut hasher);
                let (bounds, hash) = (Bounds::around(mesh.positions.iter().copied()), hasher.finalize());
                prototypes.push(Prototype { mesh, material: material.0, bounds, hash, shape: shape.clone() });
                prototypes.len() as u32 - 1
            });
        let Prototype { mesh, bounds, .. } = &prototypes[prototype as usize];
        if !mesh.triangles.is_empty() {
            let scene_from_prototype = (*scene_from_shape * flip).as_affine3a();
            let Bounds { min, max } = bounds.moved(scene_from_prototype);
            let rounding = 1e-6 * min.abs().max(max.abs()).max_element();
            all.push(Instance {
                prototype,
                scene_from_prototype,
                bounds: Bounds { min: min - rounding, max: max + rounding },
                name,
                scene_from_shape: *scene_from_shape,
                after: [self.positions.len() as u32, self.triangles.len() as u32],
            });
        }
    }

    /// The same with a copy for each instance, bit for bit as if there had never been any.
    pub(crate) fn flattened(&self) -> Self {
        let (mut flat, mut done) = (Self::default(), [0; 2]);
        let ends = self.instances.all.iter().map(|it| (it.after.map(|count| count as usize), Some(it)));
        for (end, instance) in ends.chain([([self.positions.len(), self.triangles.len()], None)]) {
            let (vertices, triangles) = (done[0]..end[0], done[1]..end[1]);
            let shift = (flat.positions.len() - vertices.start) as u32;
            flat.positions.extend(&self.positions[vertices.clone()]);
            flat.normals.extend(&self.normals[vertices.clone()]);
            flat.uvs.extend(&self.uvs[vertices.clone()]);
            flat.add_extras(vertices.len(), self.extras.get(vertices).unwrap_or_default().iter().copied());
            flat.triangles.extend(self.triangles[triangles.clone()].iter().map(|it| it.map(|at| at + shift)));
            flat.materials.extend(&self.materials[triangles]);
            if let Some(instance) = instance {
                let Prototype { shape, material, .. } = self.instances.prototype_of(instance);
                flat.append(shape, *material, instance.scene_from_shape);
            }
            done = end;
        }
        flat
    }

    /// Its own triangles, and those of the instances whose boxes pass `test`.
    pub fn triangles_where(&self, test: impl Fn(&Bounds) -> bool) -> Vec<usize> {
        let near = self.instances.all.iter().enumerate().filter(|(_, instance)| test(&instance.bounds));
        let instanced = near.flat_map(|(index, instance)| {
            (0..self.instances.prototype_of(instance).mesh.triangles.len())
                .map(move |at| instanced_triangle(index, at))
        });
        (0..self.triangles.len()).chain(instanced).collect()
    }
}

#[cfg(test)]
pub mod tests {
    use glam::{DQuat, dvec3};

    use super::*;
    use crate::SceneBuilder;
    use crate::noise::Random;
    use crate::trace::rays::Rays;

    /// Balls that are turned, stretched and mirrored, between boxes. They are instances if the scene `shares` one shape between them.
    pub fn grove(shares: bool) -> SceneBuilder {
        let (mut scene, mut random) = (SceneBuilder::new("grove"), Random::new(&[7]));
        let (material, ball) =
            (scene.material(Material::new(Vec3::ONE)), Arc::new(Shape::sphere(Vec3::ZERO, 0.7)));
        for index in 0..121 {
            let mut number = |low: f32, high: f32| f64::from(random.between(low, high));
            let at =
                dvec3(f64::from(index % 11) * 2.0 + 1.0, number(0.8, 1.2), f64::from(index / 11) * 2.0 + 1.0);
            let scale =
                dvec3(number(0.5, 1.3) * if index % 3 == 0 { -1.0 } else { 1.0 }, number(0.5, 1.3), 1.0);
            let place = DAffine3::from_scale_rotation_translation(
                scale,
                DQuat::from_rotation_y(number(0.0, 6.0)),
                at,
            );
            scene.place(if shares { ball.clone() } else { Arc::new(Shape::clone(&ball)) }, material, place);
            if index % 40 == 0 {
                scene.add(Shape::cuboid(at.as_vec3() - 1.1, at.as_vec3() - 0.8), material);
            }
        }
        scene
    }

    #[test]
    fn flattening_gives_the_mesh_and_the_digest_of_copies() {
        let [instanced, copied] = [true, false].map(|shares| grove(shares).build());
        assert_eq!((instanced.mesh.instances.all.len(), instanced.mesh.instances.prototypes.len()), (121, 2));
        assert!(instanced.mesh.triangles.len() == 48 && instanced.mesh.flattened() == copied.mesh);
        assert_eq!(
            (instanced.digest(), instanced.info().triangles),
            (copied.digest(), copied.info().triangles)
        );
    }

    #[test]
    fn rays_meet_instances_where_they_meet_copies_and_never_slip_through() {
        let scenes = [true, false].map(|shares| grove(shares).build());
        let (rays, mut random) = (scenes.each_ref().map(Rays::new), Random::new(&[8]));
        for _ in 0..500 {
            let [from, to] =
                [(); 2].map(|()| Vec3::from([22.0, 2.0, 22.0].map(|side| random.between(0.0, side))));
            let seen = |which: usize| {
                let (hit, mesh) = (rays[which].nearest(from, to - from, 1.0)?, &scenes[which].mesh);
                let normals = [mesh.area_normal(hit.triangle), mesh.normal_at(hit.triangle, hit.weights)];
                Some((hit.distance, normals.map(Vec3::normalize)))
            };
            match (seen(0), seen(1)) {
                (Some(ours), Some(truth)) => {
                    assert!(
                        (ours.0 - truth.0).abs() < 1e-4
                            && ours.1[0].dot(truth.1[0]) > 0.999
                            && ours.1[1].dot(truth.1[1]) > 0.99
                    )
                }
                (ours, truth) => assert_eq!(ours, truth),
            }
        }
        let mesh = &scenes[0].mesh;
        for triangle in
            mesh.triangles_where(|bounds| bounds.min.x > 19.0 && bounds.min.z > 17.0).into_iter().skip(48)
        {
            let ([a, b, _], centre) =
                (mesh.corners(triangle), mesh.locate(triangle).2.unwrap().bounds.centre());
            assert!([a, a.midpoint(b)].iter().all(|&target| rays[0].is_blocked(
                centre,
                target - centre,
                1.01
            )));
        }
    }
}
