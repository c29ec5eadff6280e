//! What the built-in scenes are modelled with: shapes, procedural textures and props.

mod carving;
pub mod decor;
pub mod figure;
pub mod fire;
pub mod gait;
pub mod marks;

pub mod patterns;
pub mod shapes;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

pub use carving::{Carving, Lining};
use conelight::{
    Flicker, Lamp, Light, Material, MaterialId, Result, SceneBuilder, Shape, Slot, Texture, Track, Wrap,
};
use patterns::{Pattern, Sample};

/// A point or a size in metres. Arrays keep lists of measurements short.
pub type Point = [f32; 3];

/// A material, and the width in metres that its textures cover.
#[derive(Clone, Copy, PartialEq)]
pub struct Finish {
    material: MaterialId,
    tile_m: f32,
}

type Instance = (Arc<Shape>, MaterialId, DAffine3);

/// A scene under construction, and the coordinates that the next shape is given in.
#[derive(Default)]
pub struct Kit {
    pub scene: SceneBuilder,
    world_from_local: DAffine3,
    props: HashMap<(&'static str, usize), Vec<Instance>>,
    /// The shapes of the prop that is being built.
    prop: Option<Vec<Instance>>,
    materials: HashMap<MaterialId, Material>,
}

impl Kit {
    pub fn new(name: &str) -> Self {
        Self { scene: SceneBuilder::new(name), ..Self::default() }
    }

    /// Runs `build` at `position`, turned anticlockwise as seen from above: at 90°, +Z faces +X.
    pub fn at<T>(&mut self, position: Point, turn_deg: f32, build: impl FnOnce(&mut Self) -> T) -> T {
        let turn = DQuat::from_rotation_y(f64::from(turn_deg).to_radians());
        self.within(DAffine3::from_rotation_translation(turn, Vec3::from(position).as_dvec3()), build)
    }

    pub fn within<T>(&mut self, outer_from_inner: DAffine3, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.world_from_local;
        self.world_from_local = outer * outer_from_inner;
        let built = build(self);
        self.world_from_local = outer;
        built
    }

    /// Places a prop. It is built once for each `key`, so a large scene holds few shapes.
    pub fn prop(
        &mut self,
        key: (&'static str, usize),
        at: Point,
        turn_deg: f32,
        build: impl FnOnce(&mut Self),
    ) {
        let instances = self.learn(key, build);
        self.at(at, turn_deg, |kit| {
            for (shape, material, prop_from_object) in instances {
                kit.place((shape, material, kit.world_from_local * prop_from_object));
            }
        });
    }

    /// Hangs a door on an upright hinge at the origin. It opens from +X towards +Z. Its parts are not moved.
    pub fn door(
        &mut self,
        name: &str,
        open_deg: f32,
        angle_deg: Track,
        build: impl FnOnce(&mut Self),
    ) -> Result<()> {
        let shapes = self.learn(("door", 0), build).into_iter().map(|(shape, material, _)| (shape, material));
        let door = self.scene.object(name, shapes, self.world_from_local);
        self.scene.hinge(door, DVec3::NEG_Y, open_deg, angle_deg)
    }

    fn learn(&mut self, key: (&'static str, usize), build: impl FnOnce(&mut Self)) -> Vec<Instance> {
        if !self.props.contains_key(&key) {
            let (outer, outer_prop) =
                (std::mem::take(&mut self.world_from_local), self.prop.replace(Vec::new()));
            build(self);
            self.world_from_local = outer;
            self.props.insert(key, std::mem::replace(&mut self.prop, outer_prop).unwrap_or_default());
        }
        self.props[&key].clone()
    }

    fn place(&mut self, instance: Instance) {
        match &mut self.prop {
            Some(prop) => prop.push(instance),
            None => _ = self.scene.place(instance.0, instance.1, instance.2),
        }
    }

    /// Adds a shape whose texture coordinates are in metres.
    pub fn add(&mut self, mut shape: Shape, finish: Finish) {
        shape.uvs.iter_mut().for_each(|uv| *uv /= finish.tile_m);
        self.place((shape.into(), finish.material, self.world_from_local));
    }

    pub fn block(&mut self, min: Point, max: Point, finish: Finish) {
        self.add(Shape::cuboid(min.into(), max.into()), finish);
    }

    pub fn rounded(&mut self, min: Point, max: Point, radius: f32, finish: Finish) {
        self.add(shapes::rounded_box(min.into(), max.into(), radius), finish);
    }

    /// A turned shape standing at `base`, from a profile of radii and heights.
    pub fn lathe(&mut self, base: Point, profile: &[[f32; 2]], finish: Finish) {
        self.at(base, 0.0, |kit| kit.add(shapes::lathe(profile), finish));
    }

    pub fn rod(&mut self, from: Point, to: Point, radius: f32, finish: Finish) {
        self.add(shapes::rod(from.into(), to.into(), radius), finish);
    }

    /// A thin block that its texture spans: once across, and `repeats` times along X.
    pub fn sheet(&mut self, min: Point, max: Point, repeats: f32, finish: Finish) {
        let (min, size) = (Vec3::from(min), Vec3::from(max) - Vec3::from(min));
        let mut shape = Shape::cuboid(min, max.into());
        for (uv, &position) in shape.uvs.iter_mut().zip(&shape.positions) {
            let share = (position - min) / size;
            *uv = Vec2::new(share.x * repeats, if size.y > size.z { 1.0 - share.y } else { share.z });
        }
        self.place((shape.into(), finish.material, self.world_from_local));
    }

    pub fn light(&mut self, light: Light) {
        self.scene.light(light.moved(self.world_from_local));
    }

    pub fn flickering_light(&mut self, name: &str, light: Light, flicker: Flicker) {
        self.scene.lamp(Lamp::new(name, light.moved(self.world_from_local)).flickering(flicker));
    }

    /// An untextured finish.
    pub fn plain(&mut self, name: &str, material: Material) -> Finish {
        let id = self.scene.material(material.clone().named(name));
        self.materials.insert(id, material);
        Finish { material: id, tile_m: 1.0 }
    }

    pub fn paint(&mut self, name: &str, color: Point, roughness: f32) -> Finish {
        self.plain(name, Material::new(color.into()).roughness(roughness))
    }

    pub fn metal(&mut self, name: &str, color: Point, roughness: f32) -> Finish {
        self.plain(name, Material::new(color.into()).metallic(1.0).roughness(roughness))
    }

    /// A diffuser that gives off `radiance` in cd/m².
    pub fn glow(&mut self, name: &str, radiance: Vec3) -> Finish {
        self.plain(name, Material::new(Vec3::splat(0.5)).emission(radiance))
    }

    /// Draws the colour, roughness and normal maps of a pattern.
    pub fn textured(&mut self, name: &str, pattern: Pattern<impl Fn(Vec2) -> Sample + Sync>) -> Finish {
        let side = pattern.side;
        let texel = |index: u32| UVec2::new(index % side, index / side).as_vec2() + 0.5;
        let samples: Vec<_> =
            (0..side * side).into_par_iter().map(|at| (pattern.sample)(texel(at) / side as f32)).collect();
        let at = |x: u32, y: u32| &samples[(y % side * side + x % side) as usize];
        let normal = |x: u32, y: u32| {
            // Green points up the image, which is against V.
            let fall = |from: &Sample, to: &Sample| from.height_m - to.height_m;
            let fall =
                Vec2::new(fall(at(x + side - 1, y), at(x + 1, y)), fall(at(x, y + 1), at(x, y + side - 1)));
            fall.extend(2.0 * pattern.tile_m / side as f32).normalize() * 0.5 + 0.5
        };
        let mut map = |material: Material, slot, value: &(dyn Fn(u32, u32) -> Vec3 + Sync)| {
            let texel = |texel: UVec2| value(texel.x, texel.y).extend(1.0);
            let texture = Texture::from_fn(UVec2::splat(side), slot == Slot::BaseColor, Wrap::Repeat, texel);
            material.textured(slot, self.scene.texture(texture))
        };
        let mut material = map(Material::new(Vec3::ONE), Slot::BaseColor, &|x, y| at(x, y).color);
        if samples.iter().any(|sample| sample.height_m != 0.0) {
            material = map(material, Slot::Normal, &normal);
        }
        material = match samples.iter().all(|sample| sample.roughness == samples[0].roughness) {
            true => material.roughness(samples[0].roughness),
            false => map(material, Slot::MetallicRoughness, &|x, y| Vec3::Y * at(x, y).roughness),
        };
        Finish { tile_m: pattern.tile_m, ..self.plain(name, material) }
    }

    /// `finish` times a colour. The two share their textures.
    pub fn tinted(&mut self, name: &str, finish: Finish, color: Point) -> Finish {
        let material = self.materials[&finish.material].clone().tinted(color.into());
        Finish { tile_m: finish.tile_m, ..self.plain(name, material) }
    }
}
