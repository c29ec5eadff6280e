//! What the built-in scenes are modelled with: shapes, procedural textures and props.

mod carving;
pub mod decor;
pub mod figure;
pub mod fire;
pub mod gait;
pub mod marks;
pub mod noise;
pub mod patterns;
pub mod shapes;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::color::srgb_from_linear;
use crate::scene::motion::{Anchor, Flicker, Hinge, Lamp, Node, Piece, Track};
use crate::scene::{Light, Material, MaterialId, SceneBuilder, Shape, Texture, Wrap};
pub use carving::{Carving, Lining};
use patterns::Pattern;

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
pub struct Kit {
    pub scene: SceneBuilder,
    world_from_local: DAffine3,
    props: HashMap<(&'static str, usize), Vec<Instance>>,
}

impl Kit {
    pub fn new(name: &str) -> Self {
        Self { scene: SceneBuilder::new(name), world_from_local: DAffine3::IDENTITY, props: HashMap::new() }
    }

    /// Runs `build` at `position`, turned anticlockwise as seen from above: at 90°, +Z faces +X.
    pub fn at(&mut self, position: Point, turn_deg: f32, build: impl FnOnce(&mut Self)) {
        let turn = DQuat::from_rotation_y(f64::from(turn_deg).to_radians());
        self.within(DAffine3::from_rotation_translation(turn, Vec3::from(position).as_dvec3()), build);
    }

    pub fn within(&mut self, outer_from_inner: DAffine3, build: impl FnOnce(&mut Self)) {
        let outer = self.world_from_local;
        self.world_from_local = outer * outer_from_inner;
        build(self);
        self.world_from_local = outer;
    }

    /// Places a prop. It is built once for each `key`, so a large scene holds few shapes.
    pub fn prop(
        &mut self,
        key: (&'static str, usize),
        at: Point,
        turn_deg: f32,
        build: impl FnOnce(&mut Self),
    ) {
        self.learn(key, build);
        self.at(at, turn_deg, |kit| {
            for (shape, material, prop_from_object) in &kit.props[&key] {
                kit.scene.place(shape.clone(), *material, kit.world_from_local * *prop_from_object);
            }
        });
    }

    /// Hangs a door on an upright hinge at the origin. It opens from +X towards +Z.
    pub fn door(&mut self, name: &str, open_deg: f32, angle_deg: Track, build: impl FnOnce(&mut Self)) {
        let key = ("door", 0);
        self.learn(key, build);
        let hinge = Hinge { position: DVec3::ZERO, axis: DVec3::NEG_Y, open_deg };
        let mut node = Node::new(name, Anchor::fixed(self.world_from_local));
        node.hang(hinge.moved(self.world_from_local), angle_deg, self.world_from_local);
        self.scene.draft.add_object(node, self.props[&key].iter().cloned().map(Piece::rigid).collect());
    }

    fn learn(&mut self, key: (&'static str, usize), build: impl FnOnce(&mut Self)) {
        if !self.props.contains_key(&key) {
            let (outer, first) = (std::mem::take(&mut self.world_from_local), self.scene.instances.len());
            build(self);
            self.world_from_local = outer;
            self.props.insert(key, self.scene.instances.split_off(first));
        }
    }

    /// Adds a shape whose texture coordinates are in metres.
    pub fn add(&mut self, mut shape: Shape, finish: Finish) {
        shape.uvs.iter_mut().for_each(|uv| *uv /= finish.tile_m);
        self.scene.place(shape, finish.material, self.world_from_local);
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
        self.scene.place(shape, finish.material, self.world_from_local);
    }

    pub fn light(&mut self, light: Light) {
        self.scene.light(light.moved(self.world_from_local));
    }

    pub fn flickering_light(&mut self, name: &str, light: Light, flicker: Flicker) {
        let lamp = Lamp::new(name, light.moved(self.world_from_local));
        self.scene.draft.add_lamp(Lamp { flicker: Some(flicker), ..lamp });
    }

    /// An untextured finish.
    pub fn plain(&mut self, name: &str, material: Material) -> Finish {
        Finish { material: self.scene.material(material.named(name)), tile_m: 1.0 }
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
    pub fn textured(
        &mut self,
        name: &str,
        pattern: Pattern<impl Fn(Vec2) -> patterns::Sample + Sync>,
    ) -> Finish {
        let side = pattern.side;
        let texel = |index: u32| UVec2::new(index % side, index / side);
        let sample = |index| (pattern.sample)((texel(index).as_vec2() + 0.5) / side as f32);
        let samples: Vec<_> = (0..side * side).into_par_iter().map(sample).collect();
        let height_m = |x: u32, y: u32| samples[(y % side * side + x % side) as usize].height_m;
        let normal = |index: u32| {
            let (x, y) = (texel(index) + side).into();
            // Green points up the image, which is against V.
            let fall =
                Vec2::new(height_m(x - 1, y) - height_m(x + 1, y), height_m(x, y + 1) - height_m(x, y - 1));
            fall.extend(2.0 * pattern.tile_m / side as f32).normalize() * 0.5 + 0.5
        };
        let mut map = |srgb: bool, value: &(dyn Fn(u32) -> Vec3 + Sync)| {
            let encode = |index| (value(index).extend(1.0) * 255.0 + 0.5).to_array().map(|code| code as u8);
            let texels = (0..side * side).into_par_iter().map(encode).collect();
            self.scene.texture(Texture::new(UVec2::splat(side), texels, srgb, [Wrap::Repeat; 2]))
        };
        let mut material = Material::new(Vec3::ONE);
        material.base_color_texture =
            Some(map(true, &|index| samples[index as usize].color.map(srgb_from_linear)));
        if samples.iter().any(|sample| sample.height_m != 0.0) {
            material.normal_texture = Some(map(false, &normal));
        }
        material.roughness = samples[0].roughness;
        if samples.iter().any(|sample| sample.roughness != material.roughness) {
            material.roughness = 1.0;
            material.metallic_roughness_texture =
                Some(map(false, &|index| Vec3::Y * samples[index as usize].roughness));
        }
        Finish { tile_m: pattern.tile_m, ..self.plain(name, material) }
    }

    /// `finish` times a colour. The two share their textures.
    pub fn tinted(&mut self, name: &str, finish: Finish, color: Point) -> Finish {
        let mut material = self.scene.materials[finish.material.0 as usize].clone();
        material.base_color *= Vec3::from(color).extend(1.0);
        Finish { tile_m: finish.tile_m, ..self.plain(name, material) }
    }
}
