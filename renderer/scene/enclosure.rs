//! Finds lamps that are shut inside their own bulb or fixture, and so light nothing.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::motion::Carrier;
use super::{Bounds, Light, LightKind, Material, Mesh, Scene, intersect};
use crate::error::shortened;

/// What is farther from a lamp than this is its room, and not its fixture.
const MAX_FIXTURE_RADIUS_M: f32 = 0.75;
/// Of 256. A bulb may have a pinhole.
const MAX_ESCAPING_RAYS: usize = 2;
const MAX_WARNINGS: usize = 3;

/// A triangle near a lamp, where it is at the start.
#[derive(Clone, Copy)]
struct Wall<'a> {
    corners: [Vec3; 3],
    mesh: &'a Mesh,
    triangle: usize,
    node: &'a str,
}

impl Scene {
    pub(crate) fn enclosed_lamps(&self) -> Vec<String> {
        let mut lamps = self.placed_lamps();
        lamps.sort_by(|(_, a), (_, b)| a.position.x.total_cmp(&b.position.x));
        let walls = self.walls_near(&lamps);
        let warning = |((name, light), walls): (&(&str, Light), &Vec<Wall<'_>>)| {
            let (node, material) = self.enclosure(light, walls)?;
            let quoted =
                |name: &str| if name.is_empty() { String::new() } else { format!(" `{}`", shortened(name)) };
            let [x, y, z] = (light.position.as_dvec3() + self.origin).to_array();
            let of_material = match &*material.name {
                "" => String::new(),
                name => format!("a [[material]] with `name = \"{}\"`, or to ", shortened(name)),
            };
            Some(format!(
                "the light{} at [{x:.2}, {y:.2}, {z:.2}] is shut inside the mesh{} and lights nothing else; in a scene \
                 file, give `casts_shadow = false` to {of_material}the light",
                quoted(name),
                quoted(node),
            ))
        };
        lamps.iter().zip(&walls).filter_map(warning).take(MAX_WARNINGS).collect()
    }

    /// The lamps that cast shadows and are no flashlight, each with its name.
    fn placed_lamps(&self) -> Vec<(&str, Light)> {
        let mut lights = Vec::from_iter(self.lights_at_full_strength().into_iter().map(|light| ("", light)));
        let mut live_slots = self.lights.len()..;
        for lamp in &self.motion.lamps {
            let Some((name, light)) =
                lamp.baked_as.or_else(|| live_slots.next()).map(|slot| &mut lights[slot])
            else {
                continue;
            };
            *name = &lamp.name;
            light.casts_shadow &= !matches!(lamp.carrier, Carrier::Camera);
        }
        lights.retain(|(_, it)| {
            it.casts_shadow && it.kind != LightKind::Directional && it.intensity != Vec3::ZERO
        });
        lights
    }

    /// For each of the lamps, which are sorted along X, the triangles that may shadow it within a fixture's radius.
    fn walls_near<'a>(&'a self, lamps: &[(&str, Light)]) -> Vec<Vec<Wall<'a>>> {
        let poses = self.first_poses();
        let near = |bounds: Bounds| {
            let [first, end] = [bounds.min.x - MAX_FIXTURE_RADIUS_M, bounds.max.x + MAX_FIXTURE_RADIUS_M]
                .map(|x| lamps.partition_point(|(_, light)| light.position.x < x));
            (first..end)
                .filter(move |&lamp| bounds.distance_to(lamps[lamp].1.position) < MAX_FIXTURE_RADIUS_M)
        };
        let has_lamp = |bounds: &Bounds| near(*bounds).next().is_some();
        let still = if lamps.is_empty() { Vec::new() } else { self.mesh.triangles_where(has_lamp) };
        let still = still.into_par_iter().map(|triangle| Wall {
            corners: self.mesh.corners(triangle),
            mesh: &self.mesh,
            triangle,
            node: self.node_name_of(triangle),
        });
        let moving = self.objects.par_iter().zip(&poses).flat_map_iter(|(object, pose)| {
            object.mesh.triangles.iter().enumerate().map(move |(triangle, vertices)| Wall {
                corners: vertices.map(|vertex| object.position(vertex, pose)),
                mesh: &object.mesh,
                triangle,
                node: &object.name,
            })
        });
        let casting = still.chain(moving).filter(|wall| self.material_of_wall(wall).casts_shadow);
        let pairs =
            casting.flat_map_iter(|wall| near(Bounds::around(wall.corners)).map(move |lamp| (lamp, wall)));
        let mut walls = vec![Vec::new(); lamps.len()];
        pairs.collect::<Vec<_>>().into_iter().for_each(|(lamp, wall)| walls[lamp].push(wall));
        walls
    }

    fn material_of_wall(&self, wall: &Wall<'_>) -> &Material {
        &self.materials[wall.mesh.material(wall.triangle) as usize]
    }

    /// The node and the material that stop most of a light, if nearly none gets out and no camera is in there too.
    fn enclosure<'a>(&'a self, light: &Light, walls: &[Wall<'a>]) -> Option<(&'a str, &'a Material)> {
        let (mut escaping, mut inside, mut counts) = (0, Bounds::EMPTY, BTreeMap::<_, u32>::new());
        for direction in directions() {
            let stop = |wall: &Wall<'a>| {
                let (distance_m, weights) = intersect(light.position, direction, wall.corners)?;
                let is_solid = || {
                    self.material_of_wall(wall)
                        .is_solid_at(&self.textures, &wall.mesh.lookup(wall.triangle, weights))
                };
                (distance_m < MAX_FIXTURE_RADIUS_M && is_solid()).then_some((distance_m, *wall))
            };
            match walls.iter().filter_map(stop).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((distance_m, wall)) => {
                    inside = inside
                        .union(&Bounds::around([light.position, light.position + direction * distance_m]));
                    *counts.entry((wall.node, wall.mesh.material(wall.triangle))).or_default() += 1;
                }
                None if escaping == MAX_ESCAPING_RAYS => return None,
                None => escaping += 1,
            }
        }
        let is_in_there =
            |camera: &super::Camera| inside.distance_to(self.local_view(&camera.at(0.0)).position) == 0.0;
        let ((node, material), _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        (!self.cameras.iter().any(is_in_there)).then(|| (node, &self.materials[material as usize]))
    }
}

/// A Fibonacci spiral over the whole sphere, in an order that covers it early. A spot that only faces a near wall
/// lights the room by its bounce, so the ways that it does not shine count too.
fn directions() -> impl Iterator<Item = Vec3> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..=u8::MAX).map(move |index| {
        let index = f32::from(index.reverse_bits());
        let height = 1.0 - 2.0 * (index + 0.5) / 256.0;
        (Vec2::from_angle(index * GOLDEN_ANGLE) * (1.0 - height * height).sqrt()).extend(height)
    })
}
