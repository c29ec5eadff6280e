//! The renderer: a shadow map, a G-buffer, conelight's GI, and one pass that shades. It follows any [`Conventions`].

mod level;
pub mod vulkan;

use std::rc::Rc;

use conelight::ash::vk::{self, Format};
use conelight::embed::{Camera, Conventions, Frame, Gi, Host, Requirements};
use conelight::glam::{DAffine3, DMat4, DVec3, DVec4, Mat4, UVec2, Vec2, Vec3, Vec4, dvec3};
use conelight::{Cache, Light, Material, Output, Picture, Settings, Shading, Shape, Up, World};
pub use level::Level;
use vulkan::{Pipeline, Target, Vulkan};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Keeps sunlight within 16-bit floats.
const EXPOSURE: f32 = 1.0 / 1024.0;
const SHADOW_SIDE: u32 = 1024;

#[derive(Clone, Copy)]
#[allow(dead_code, reason = "they are there to be tried")]
pub enum Shown {
    Picture,
    Gi,
    /// What a forward surface in the place of each opaque one would get.
    Froxels,
    Voxels,
}

/// As `common.glsl` has them.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Uniforms {
    /// From the level's coordinates: to the camera's clip space with its jitter and back, to the sun's, and to the normals' axes.
    matrices: [Mat4; 4],
    world_from_level: Mat4,
    /// To clip space with no jitter, in this frame and the last.
    steady_clips: [Mat4; 2],
    /// The eye with the mode, the view's axis, the way to the sun, its lux and the sky.
    vectors: [Vec4; 5],
}

pub struct Engine {
    pub level: Level,
    #[allow(dead_code, reason = "an edit of it shows after `Gi::update`")]
    pub world: World,
    pub gi: Gi,
    /// In pixels, for the next frame.
    pub jitter: Vec2,
    conventions: Conventions,
    frame: usize,
    last_clip: Mat4,
    /// Depth, albedo with roughness, normals, motion vectors, the sun's depth, radiance, and what is shown.
    targets: [Target; 7],
    pipelines: [Pipeline; 3],
    pub vulkan: Rc<Vulkan>,
}

impl Level {
    /// Tells conelight of it, in the engine's own space.
    pub fn world(&self, conventions: &Conventions) -> Result<World> {
        let (mut world, world_from_level) =
            (World::new(Shading::Lambert), conventions.space.to_standard().inverse());
        let cube = world.add_mesh(Shape::cuboid(Vec3::ZERO, Vec3::ONE))?;
        for block in &self.blocks {
            let material = world.add_material(Material::new(block.color))?;
            let level_from_cube = DAffine3::from_translation(block.min.into())
                * DAffine3::from_scale((block.max - block.min).into());
            world.add_instance(cube, material, world_from_level * level_from_cube)?;
        }
        world.add_light(Light::directional(self.sun_direction, self.sun_lux).moved(world_from_level))?;
        world.set_sky(self.sky)?;
        Ok(world)
    }
}

impl Engine {
    pub fn new(level: Level, conventions: Conventions, size: UVec2, validates: bool) -> Result<Self> {
        // Roughness is in the alpha of the albedo.
        let conventions = Conventions { roughness_channel: 3, ..conventions };
        let needs = Requirements::of(&Settings::default(), &conventions, size);
        let vulkan = Vulkan::new(&needs, conventions.frames_in_flight, size_of::<Uniforms>(), validates)?;
        let (mut world, mut gi) =
            (level.world(&conventions)?, gi_on(&vulkan, conventions, &Settings::default(), &Cache::none())?);
        gi.update(&mut world)?;

        let colors = [Format::R16G16B16A16_UNORM, Format::R16G16B16A16_SFLOAT, Format::R16G16_SFLOAT];
        let target = |format: Format| vulkan.target(format, size);
        let targets = [
            target(Format::D32_SFLOAT)?,
            target(colors[0])?,
            target(colors[1])?,
            target(colors[2])?,
            vulkan.target(Format::D32_SFLOAT, UVec2::splat(SHADOW_SIDE))?,
            target(Format::R16G16B16A16_SFLOAT)?,
            target(Format::R32G32B32A32_SFLOAT)?,
        ];
        let header = format!(
            "#version 460\n#define NORMALS {}\n#define SKY_DEPTH {}.0\n#define Y_SIGN {}.0\n{}{}",
            conventions.normals as u32,
            u32::from(!conventions.has_reversed_depth),
            if conventions.has_clip_y_up { -1 } else { 1 },
            conelight::embed::GLSL,
            include_str!("common.glsl")
        );
        let raster = header.clone() + include_str!("raster.glsl");
        let nearer =
            if conventions.has_reversed_depth { vk::CompareOp::GREATER } else { vk::CompareOp::LESS };
        let pipelines = [
            vulkan.raster_pipeline(&raster, &[], vk::CompareOp::LESS)?,
            vulkan.raster_pipeline(&raster, &colors, nearer)?,
            vulkan.compute_pipeline(&(header + include_str!("shade.glsl")))?,
        ];
        Ok(Self {
            level,
            world,
            gi,
            jitter: Vec2::ZERO,
            conventions,
            frame: 0,
            last_clip: Mat4::IDENTITY,
            targets,
            pipelines,
            vulkan,
        })
    }

    /// The camera as this engine has it: in a left-handed space it looks along +Z.
    pub fn camera(&self) -> Camera {
        let (Conventions { space, has_reversed_depth, has_clip_y_up, .. }, size) =
            (self.conventions, self.targets[0].sampled.size);
        let world_from_level = space.to_standard().inverse();
        let [eye, target] =
            [self.level.eye, self.level.target].map(|point| world_from_level.transform_point3(point.into()));
        let (ahead, up) = (
            if space.is_left_handed { 1.0 } else { -1.0 },
            if space.up == Up::Y { DVec3::Y } else { DVec3::Z },
        );
        let (near, far, focus) = (
            0.1 / space.metres_per_unit,
            100.0 / space.metres_per_unit,
            (f64::from(self.level.fov_deg).to_radians() / 2.0).tan().recip(),
        );
        let (slope, offset) =
            if has_reversed_depth { (0.0, near) } else { (far / (far - near), near * far / (near - far)) };
        let clip_from_view = DMat4::from_cols(
            DVec4::X * focus * f64::from(size.y) / f64::from(size.x),
            DVec4::Y * if has_clip_y_up { focus } else { -focus },
            DVec4::new(0.0, 0.0, slope, 1.0) * ahead,
            DVec4::Z * offset,
        );
        Camera {
            jitter: self.jitter,
            ..Camera::new(view_along(eye, (target - eye) * ahead, up), clip_from_view)
        }
    }

    fn uniforms(&mut self, camera: &Camera, shown: Shown) -> Uniforms {
        let (level, world_from_level) =
            (&self.level, DMat4::from(self.conventions.space.to_standard().inverse()));
        let shift = 2.0 * camera.jitter.as_dvec2() / self.targets[0].sampled.size.as_dvec2();
        let jitter = DMat4::from_translation(dvec3(
            shift.x,
            if self.conventions.has_clip_y_up { -shift.y } else { shift.y },
            0.0,
        ));
        let steady_clip = camera.clip_from_view * camera.view_from_world * world_from_level;
        let clip = jitter * steady_clip;
        let sun = DMat4::from_translation(DVec3::Z / 2.0)
            * DMat4::from_scale(dvec3(0.2, 0.2, 0.1))
            * view_along(DVec3::Y, level.sun_direction.into(), DVec3::Y);
        let axes = if self.conventions.has_view_normals {
            camera.view_from_world * world_from_level
        } else {
            world_from_level
        };
        let vectors = [
            level.eye,
            (level.target - level.eye).normalize(),
            -level.sun_direction,
            level.sun_lux * EXPOSURE,
            level.sky * EXPOSURE,
        ];
        Uniforms {
            matrices: [clip, clip.inverse(), sun, axes].map(|matrix| matrix.as_mat4()),
            world_from_level: world_from_level.as_mat4(),
            steady_clips: [
                steady_clip.as_mat4(),
                std::mem::replace(&mut self.last_clip, steady_clip.as_mat4()),
            ],
            vectors: vectors.map(|vector| vector.extend(shown as u32 as f32)),
        }
    }

    pub fn draw(&mut self, shown: Shown) -> Result<()> {
        let camera = self.camera();
        let (uniforms, vulkan) = (self.uniforms(&camera, shown), &*self.vulkan);
        let ([depth, albedo, normals, motion, shadow, radiance, result], [caster, gbuffer, shade]) =
            (&self.targets, &self.pipelines);
        let slot = vulkan.begin_frame(self.frame, bytemuck::bytes_of(&uniforms), &self.targets)?;
        let blocks = self
            .level
            .blocks
            .iter()
            .map(|it| [it.min.extend(0.0), it.max.extend(0.0), it.color.extend(it.roughness)]);
        let blocks = Vec::from_iter(blocks);
        vulkan.draw_boxes(slot, caster, (&[], shadow, 1.0), false, &blocks);
        let sky_depth = f32::from(!self.conventions.has_reversed_depth);
        vulkan.draw_boxes(
            slot,
            gbuffer,
            (&[albedo, normals, motion], depth, sky_depth),
            self.conventions.has_clip_y_up,
            &blocks,
        );
        vulkan.barrier(slot);

        let mut frame = Frame::new(camera, depth.sampled, normals.sampled);
        (frame.material, frame.motion) = (Some(albedo.sampled), Some(motion.sampled));
        frame.previous_color = (self.frame > 0).then_some(radiance.sampled);
        (frame.exposure, frame.previous_exposure, frame.wants_froxels) = (EXPOSURE, EXPOSURE, true);
        // SAFETY: `begin_frame` has waited for this slot's last commands, and the barrier covers all images.
        let lighting = unsafe { self.gi.record(slot.commands, &frame) }?;
        let diffuse = match shown {
            // SAFETY: The same commands are still recording.
            Shown::Voxels => unsafe { self.gi.record_debug_view(Output::Voxels) }?,
            _ => lighting.diffuse,
        };

        let froxels = lighting.froxels.ok_or("they were asked for")?;
        let inputs = [
            depth.sampled,
            albedo.sampled,
            normals.sampled,
            shadow.sampled,
            diffuse,
            lighting.glossy,
            froxels,
        ];
        vulkan.barrier(slot);
        vulkan.dispatch(slot, shade, (&inputs, lighting.sampler), [radiance, result]);
        self.frame += 1;
        vulkan.end_frame(slot)
    }

    /// The last frame's, in cd/m².
    pub fn picture(&self) -> Result<Picture> {
        let (size, texels) = (self.targets[6].sampled.size, self.vulkan.read(&self.targets[6])?);
        Ok(Picture::from_fn(size, true, |at| texels[(at.y * size.x + at.x) as usize].truncate() / EXPOSURE))
    }
}

impl Drop for Engine {
    /// The GI never waits, so this has to before it goes.
    fn drop(&mut self) {
        self.vulkan.wait();
    }
}

/// It takes its memory from the engine's allocator.
pub fn gi_on(
    vulkan: &Rc<Vulkan>,
    conventions: Conventions,
    settings: &Settings,
    cache: &Cache,
) -> Result<Gi> {
    let Vulkan { entry, instance, physical_device, device, .. } = &**vulkan;
    let allocator = Some(Box::new(vulkan::SharedAllocator(vulkan.clone())) as _);
    let host =
        Host { entry, instance, physical_device: *physical_device, device, has_debug_utils: true, allocator };
    // SAFETY: The device meets the requirements, and the allocator keeps it alive.
    Ok(unsafe { Gi::new(host, conventions, settings, cache) }?)
}

/// A view whose +Z lies along `z`.
fn view_along(eye: DVec3, z: DVec3, up: DVec3) -> DMat4 {
    let (z, x) = (z.normalize(), up.cross(z).normalize());
    DMat4::from_cols(x.extend(0.0), z.cross(x).extend(0.0), z.extend(0.0), eye.extend(1.0)).inverse()
}
