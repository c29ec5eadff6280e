//! Meshes, materials and lights from C.

use std::ffi::c_void;
use std::marker::PhantomData;

use glam::{DAffine3, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{ConelightStatus, In, Out, call, choice, refusal};
use crate::{Id, Light, Material, Result, Shading, Shape, Slot, Texture, TextureId, World, Wrap};

/// What blocks, bounces and gives light. It keeps copies of all that it is given.
pub struct ConelightWorld(pub(super) World);

/// Names something in a world. It is never 0.
pub type ConelightId = u64;

/// Triangles of one material. The front of one is the side that (b - a) x (c - a) points to.
#[repr(C)]
pub struct ConelightMesh {
    /// Three numbers for each vertex.
    pub positions: *const f32,
    /// The same, or null for flat shading.
    pub normals: *const f32,
    /// Two numbers for each vertex, or null. V runs down a texture.
    pub uvs: *const f32,
    pub vertex_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
    pub index_count: usize,
}

/// As in glTF. Zeros give a black, polished, opaque surface.
#[repr(C)]
pub struct ConelightMaterial {
    /// Linear.
    pub base_color: [f32; 3],
    pub roughness: f32,
    /// In cd/m2, from the front.
    pub emission: [f32; 3],
    pub metallic: f32,
    /// The share that passes straight through, tinted by the base colour.
    pub transmission: f32,
    /// Above 0, there are holes where the base colour's texture has less alpha.
    pub alpha_cutoff: f32,
    /// These multiply their colours. 0 is none.
    pub base_color_texture: ConelightId,
    pub emission_texture: ConelightId,
}

pub const CONELIGHT_LIGHT_POINT: u32 = 0;
pub const CONELIGHT_LIGHT_SPOT: u32 = 1;
pub const CONELIGHT_LIGHT_DIRECTIONAL: u32 = 2;
pub const CONELIGHT_LIGHT_RECTANGLE: u32 = 3;

/// Its kind says which of the fields count.
#[repr(C)]
pub struct ConelightLight {
    /// One of CONELIGHT_LIGHT_*.
    pub kind: u32,
    pub position: [f32; 3],
    /// The way that the light travels.
    pub direction: [f32; 3],
    /// Colour times candela, or times lux if it is directional.
    pub intensity: [f32; 3],
    /// Where it has faded out. 0 is nowhere.
    pub range: f32,
    /// Of a spot, in degrees from its axis.
    pub inner_angle: f32,
    pub outer_angle: f32,
    /// A rectangle's width and height, and the direction of its width.
    pub size: [f32; 2],
    pub width_along: [f32; 3],
    /// Whether it shines through everything.
    pub is_shadowless: u32,
}

/// Writes three numbers: the radiance in cd/m2 towards a unit direction.
pub type ConelightSky =
    Option<unsafe extern "C" fn(user: *mut c_void, direction: *const f32, radiance: *mut f32)>;

fn id<T>(id: ConelightId) -> Id<T> {
    Id(id, PhantomData)
}

fn texture_id(id: ConelightId) -> TextureId {
    TextureId(id.try_into().unwrap_or(0))
}

fn transform_of(matrix: &In<f32>) -> Result<DAffine3> {
    let matrix = Mat4::from_cols_slice(matrix.items("transform", 16, false)?);
    match matrix.row(3).abs_diff_eq(Vec4::W, 1e-5) {
        true => Ok(DAffine3::from_mat4(matrix.as_dmat4())),
        false => Err(refusal("transform", "its last row must be 0, 0, 0, 1; it is stored by columns")),
    }
}

impl ConelightMesh {
    fn shape(&self) -> Result<Shape> {
        let count = self.vertex_count;
        let positions = In(self.positions.cast::<Vec3>()).items("mesh.positions", count, false)?.to_vec();
        if !self.index_count.is_multiple_of(3) {
            return Err(refusal("mesh.index_count", format!("{} is no multiple of 3", self.index_count)));
        }
        let triangles =
            In(self.indices.cast::<[u32; 3]>()).items("mesh.indices", self.index_count / 3, false)?.to_vec();
        Ok(Shape::new(positions, triangles)
            .with_normals(In(self.normals.cast::<Vec3>()).items("mesh.normals", count, true)?.into())
            .with_uvs(In(self.uvs.cast::<Vec2>()).items("mesh.uvs", count, true)?.into()))
    }
}

impl ConelightMaterial {
    fn material(&self) -> Material {
        let plain = Material { transmission: self.transmission, ..Material::new(self.base_color.into()) };
        let mut material =
            plain.roughness(self.roughness).metallic(self.metallic).emission(self.emission.into());
        for (slot, texture) in
            [(Slot::BaseColor, self.base_color_texture), (Slot::Emission, self.emission_texture)]
        {
            material.textures[slot as usize] = (texture != 0).then(|| texture_id(texture));
        }
        if self.alpha_cutoff == 0.0 { material } else { material.masked(self.alpha_cutoff) }
    }
}

impl ConelightLight {
    fn light(&self) -> Result<Light> {
        let [position, direction, intensity] =
            [self.position, self.direction, self.intensity].map(Vec3::from);
        let light = match self.kind {
            CONELIGHT_LIGHT_POINT => Light::point(position, intensity),
            CONELIGHT_LIGHT_SPOT => {
                Light::spot(position, direction, intensity, self.inner_angle, self.outer_angle)
            }
            CONELIGHT_LIGHT_DIRECTIONAL => Light::directional(direction, intensity),
            CONELIGHT_LIGHT_RECTANGLE if self.width_along == [0.0; 3] => {
                return Err(refusal("light.width_along", "it is zero"));
            }
            CONELIGHT_LIGHT_RECTANGLE => Light::rectangle(position, direction, self.size.into(), intensity)
                .width_along(self.width_along.into()),
            other => return Err(refusal("light.kind", format!("{other} is none of CONELIGHT_LIGHT_*"))),
        };
        if self.kind != CONELIGHT_LIGHT_POINT && direction.try_normalize().is_none() {
            return Err(refusal("light.direction", format!("it cannot be {direction}")));
        }
        Ok(light
            .range(if self.range > 0.0 { self.range } else { f32::INFINITY })
            .casts_shadow(self.is_shadowless == 0))
    }
}

pub const CONELIGHT_SHADING_PBR: u32 = 0;
pub const CONELIGHT_SHADING_LAMBERT: u32 = 1;

/// Makes an empty world under a black sky. `shading` is one of CONELIGHT_SHADING_*, and says whether surfaces have a specular lobe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_world_create(
    shading: u32,
    world: *mut *mut ConelightWorld,
) -> ConelightStatus {
    let world = Out(world);
    call(|| {
        let shading = choice("shading", shading, &[Shading::Pbr, Shading::Lambert])?;
        world.fill("world", || Ok(Box::into_raw(Box::new(ConelightWorld(World::new(shading))))))
    })
}

/// Null does nothing. A GI goes on with what it last took from the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_world_destroy(world: *mut ConelightWorld) {
    Out(world).destroy();
}

/// Adds an sRGB picture that repeats: four bytes for each texel, with rows from the top.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_add_texture(
    world: *mut ConelightWorld,
    width: u32,
    height: u32,
    rgba: *const u8,
    byte_count: usize,
    added: *mut ConelightId,
) -> ConelightStatus {
    let (mut world, rgba, added) = (Out(world), In(rgba), Out(added));
    call(|| {
        let texture = Texture::from_rgba8(
            UVec2::new(width, height),
            rgba.items("rgba", byte_count, false)?,
            true,
            Wrap::Repeat,
        )?;
        added.fill("added", || Ok(world.get("world")?.0.add_texture(texture).0.into()))
    })
}

/// Fails while a material uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_remove_texture(
    world: *mut ConelightWorld,
    texture: ConelightId,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| world.get("world")?.0.remove_texture(texture_id(texture)))
}

/// Adds a material.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_add_material(
    world: *mut ConelightWorld,
    material: *const ConelightMaterial,
    added: *mut ConelightId,
) -> ConelightStatus {
    let (mut world, material, added) = (Out(world), In(material), Out(added));
    call(|| {
        added
            .fill("added", || Ok(world.get("world")?.0.add_material(material.get("material")?.material())?.0))
    })
}

/// Changes it on all its instances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_material(
    world: *mut ConelightWorld,
    changed: ConelightId,
    material: *const ConelightMaterial,
) -> ConelightStatus {
    let (mut world, material) = (Out(world), In(material));
    call(|| world.get("world")?.0.set_material(id(changed), material.get("material")?.material()))
}

/// Fails while an instance uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_remove_material(
    world: *mut ConelightWorld,
    material: ConelightId,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| world.get("world")?.0.remove_material(id(material)))
}

/// Adds a mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_add_mesh(
    world: *mut ConelightWorld,
    mesh: *const ConelightMesh,
    added: *mut ConelightId,
) -> ConelightStatus {
    let (mut world, mesh, added) = (Out(world), In(mesh), Out(added));
    call(|| added.fill("added", || Ok(world.get("world")?.0.add_mesh(mesh.get("mesh")?.shape()?)?.0)))
}

/// Changes it in all its instances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_mesh(
    world: *mut ConelightWorld,
    changed: ConelightId,
    mesh: *const ConelightMesh,
) -> ConelightStatus {
    let (mut world, mesh) = (Out(world), In(mesh));
    call(|| world.get("world")?.0.set_mesh(id(changed), mesh.get("mesh")?.shape()?))
}

/// Fails while an instance uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_remove_mesh(
    world: *mut ConelightWorld,
    mesh: ConelightId,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| world.get("world")?.0.remove_mesh(id(mesh)))
}

/// Adds a light.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_add_light(
    world: *mut ConelightWorld,
    light: *const ConelightLight,
    added: *mut ConelightId,
) -> ConelightStatus {
    let (mut world, light, added) = (Out(world), In(light), Out(added));
    call(|| added.fill("added", || Ok(world.get("world")?.0.add_light(light.get("light")?.light()?)?.0)))
}

/// Moves or changes a light. It is quick from the second time on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_light(
    world: *mut ConelightWorld,
    changed: ConelightId,
    light: *const ConelightLight,
) -> ConelightStatus {
    let (mut world, light) = (Out(world), In(light));
    call(|| world.get("world")?.0.set_light(id(changed), light.get("light")?.light()?))
}

/// To switch one off for a while, it is quicker to give it no intensity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_remove_light(
    world: *mut ConelightWorld,
    light: ConelightId,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| world.get("world")?.0.remove_light(id(light)))
}

/// Places a mesh by a matrix of 16 numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_add_instance(
    world: *mut ConelightWorld,
    mesh: ConelightId,
    material: ConelightId,
    transform: *const f32,
    added: *mut ConelightId,
) -> ConelightStatus {
    let (mut world, transform, added) = (Out(world), In(transform), Out(added));
    call(|| {
        added.fill("added", || {
            Ok(world.get("world")?.0.add_instance(id(mesh), id(material), transform_of(&transform)?)?.0)
        })
    })
}

/// It is quick from the second time on. To have the first done ahead, move it to where it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_move_instance(
    world: *mut ConelightWorld,
    instance: ConelightId,
    transform: *const f32,
) -> ConelightStatus {
    let (mut world, transform) = (Out(world), In(transform));
    call(|| world.get("world")?.0.move_instance(id(instance), transform_of(&transform)?))
}

/// Its mesh and its material stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_remove_instance(
    world: *mut ConelightWorld,
    instance: ConelightId,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| world.get("world")?.0.remove_instance(id(instance)))
}

/// Sets the sky's mean radiance: three numbers in cd/m2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_sky(
    world: *mut ConelightWorld,
    radiance: *const f32,
) -> ConelightStatus {
    let (mut world, radiance) = (Out(world), In(radiance));
    call(|| world.get("world")?.0.set_sky(Vec3::from_slice(radiance.items("radiance", 3, false)?)))
}

/// Asks `sky` for every direction before it returns. Leave the sun out, and add it as a light.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_set_sky_by_direction(
    world: *mut ConelightWorld,
    sky: ConelightSky,
    user: *mut c_void,
) -> ConelightStatus {
    let mut world = Out(world);
    call(|| {
        let sky = sky.ok_or_else(|| refusal("sky", "it is null"))?;
        world.get("world")?.0.set_sky_by_direction(|direction| {
            let mut radiance = [0.0; 3];
            // SAFETY: Both have three numbers.
            unsafe { sky(user, direction.to_array().as_ptr(), radiance.as_mut_ptr()) };
            radiance.into()
        })
    })
}
