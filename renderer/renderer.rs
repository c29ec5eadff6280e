//! Draws frames of a scene, to a window or to a picture.

mod editing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use glam::DAffine3;

use crate::baking::Baking;
use crate::gpu::{Capture, Graph, Image, ShaderSources};
use crate::passes::{self, Shot};
use crate::profile::{FrameProfile, Memory, Profiler};
use crate::render_scene::RenderScene;
use crate::zone::Zone;
use crate::{
    Bake, BakeOptions, Cache, Error, Gpu, Light, LightId, ObjectId, Output, Picture, Progress, Reading,
    Result, Scene, Settings, Space, Surface, World, frame, snapshot,
};

/// Renders one scene. Light builds up over frames, so draw a few dozen before keeping a picture.
pub struct Renderer {
    graph: Graph,
    render_scene: RenderScene,
    /// The scene as it was given. The one that is drawn may have another sky.
    given: Weak<Scene>,
    profiler: Profiler,
    last: Option<(Image, Output)>,
    last_time_s: f32,
    /// The shaders to go back to, until reloaded ones have drawn a frame.
    proven_shaders: Option<Arc<ShaderSources>>,
    /// Whether the last frame failed half way, which leaves the scene half updated.
    has_failed: bool,
}

impl Renderer {
    /// Uploads the scene. If the settings need a bake that is not in the cache, this makes it first.
    ///
    /// Here and in every frame, a device with too little memory or a tight limit makes the renderer step its
    /// settings down, with a warning.
    pub fn new(
        gpu: &Gpu,
        scene: impl Into<Arc<Scene>>,
        settings: Settings,
        cache: &Cache,
        progress: Progress<'_>,
    ) -> Result<Self> {
        Self::with(
            Graph::new(gpu, passes::shader_sources(gpu.shader_folder(), cache)?)?,
            scene.into(),
            settings,
            Baking::new(cache, true),
            progress,
        )
    }

    /// As [`Renderer::new`], but this renderer never waits for a bake to be made. While it lacks one it
    /// draws the realtime tier, and [`Renderer::missing_bake`] says what to make on another thread.
    pub fn start(gpu: &Gpu, scene: impl Into<Arc<Scene>>, settings: Settings, cache: &Cache) -> Result<Self> {
        Self::with(
            Graph::new(gpu, passes::shader_sources(gpu.shader_folder(), cache)?)?,
            scene.into(),
            settings,
            Baking::new(cache, false),
            &|_| (),
        )
    }

    fn with(
        mut graph: Graph,
        scene: Arc<Scene>,
        mut settings: Settings,
        baking: Baking,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut render_scene = loop {
            match RenderScene::new(&mut graph, scene.clone(), settings.clone(), baking.clone(), progress) {
                Err(error) if error.is_shortage() => {
                    graph.abandon_frame()?;
                    settings = step_down(error, &settings, &mut warnings)?;
                }
                render_scene => break render_scene?,
            }
        };
        render_scene.warnings.extend(warnings);
        let profiler = Profiler::new(&mut graph)?;
        Ok(Self {
            graph,
            render_scene,
            given: Arc::downgrade(&scene),
            profiler,
            last: None,
            last_time_s: 0.0,
            proven_shaders: None,
            has_failed: false,
        })
    }

    /// The options of the bake that the scene and the settings need, if the renderer lacks it.
    pub fn missing_bake(&self) -> Option<BakeOptions> {
        self.render_scene.baking.missing()
    }

    /// Takes the bake that [`Renderer::missing_bake`] asked for. One that no longer fits the scene or the
    /// settings is ignored.
    pub fn set_bake(&mut self, bake: Arc<Bake>) -> Result<()> {
        self.render_scene.set_bake(&mut self.graph, bake)
    }

    /// Draws a world as it is now, from the next frame on. See [`World`] for what each kind of edit costs.
    pub fn update(&mut self, world: &mut World) -> Result<()> {
        let scene = world.scene()?;
        if self.given.as_ptr() != Arc::as_ptr(&scene) {
            self.replace_scene(scene)?;
        }
        self.render_scene.controls = world.snapshot(Space::default())?.controls;
        Ok(())
    }

    /// Draws another scene from the next frame on, with the same settings. Only the voxels that differ are made again, and it is
    /// quick if no surface does. What was placed and set is forgotten. After an error the old scene stays.
    pub fn replace_scene(&mut self, scene: impl Into<Arc<Scene>>) -> Result<()> {
        let scene = scene.into();
        self.render_scene.replace_scene(&mut self.graph, scene.clone())?;
        self.given = Arc::downgrade(&scene);
        Ok(())
    }

    /// The folder that [`Renderer::reload_shaders`] reads: [`GpuOptions::shader_folder`](crate::GpuOptions::shader_folder), or
    /// else that of the checkout which the library was built from, if it is still there.
    pub fn shader_folder(&self) -> Option<PathBuf> {
        self.graph.gpu().shader_folder().map(Into::into).or_else(passes::checkout_shaders)
    }

    /// Fails if a folder cannot be read, or holds none of the shaders.
    pub fn check_shaders(folder: &Path) -> Result<()> {
        passes::shader_sources(Some(folder), &Cache::none()).map(drop)
    }

    /// A hash of the GLSL that it draws with.
    pub fn shader_digest(&self) -> String {
        self.graph.sources().digest()
    }

    /// What the driver says of the pipelines that the frames so far have used or foreseen. Not every driver says anything.
    pub fn shader_statistics(&self) -> Result<Vec<crate::ShaderStatistics>> {
        self.graph.shader_statistics()
    }

    /// Compiles the shaders that have changed. If one fails, all stay as they were.
    pub fn reload_shaders(&mut self) -> Result<()> {
        let sources =
            passes::shader_sources(self.shader_folder().as_deref(), &self.render_scene.baking.cache)?;
        let earlier = self.graph.replace_sources(Arc::new(sources))?;
        self.proven_shaders.get_or_insert(earlier);
        Ok(())
    }

    /// What was measured two frames before the last. Asking makes nothing wait.
    pub fn reading(&self) -> Reading {
        self.render_scene.meters.reading
    }

    /// The scene being drawn.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.render_scene.scene
    }

    /// Puts a movable object somewhere from the next frame on, in place of its own animation. All that
    /// hangs from it follows. The transform may scale, unevenly too, and mirror.
    pub fn place(&mut self, object: ObjectId, world_from_object: DAffine3) -> Result<()> {
        self.render_scene.controls.place(&self.render_scene.scene, object, world_from_object)
    }

    /// Turns a door about its [`Scene::hinge`] from the next frame on, in place of its own keys.
    pub fn swing(&mut self, door: ObjectId, angle_deg: f32) -> Result<()> {
        self.render_scene.controls.swing(&self.render_scene.scene, door, angle_deg)
    }

    /// Replaces a light from the next frame on. It is in world coordinates, unless the camera or a
    /// movable object carries it: then it is in theirs. Its flicker and its switch still apply.
    ///
    /// If the light was baked, the bake keeps it as it was.
    pub fn set_light(&mut self, id: LightId, light: Light) -> Result<()> {
        self.render_scene.controls.set_light(&self.render_scene.scene, id, light)
    }

    /// Switches a light on or off from the next frame on, whatever the scene has it do.
    pub fn switch_light(&mut self, id: LightId, is_on: bool) -> Result<()> {
        self.render_scene.controls.switch_light(&self.render_scene.scene, id, is_on)
    }

    /// Sets the doors and lights that a recorded path works as it has them at a scene time.
    pub fn follow(&mut self, path: &crate::Camera, time_s: f32) -> Result<()> {
        self.render_scene.controls.follow(&self.render_scene.scene, path, time_s)
    }

    /// As [`Scene::frozen_at`] the time of the last frame, with all that was placed and set here.
    pub fn frozen_scene(&self) -> Scene {
        self.render_scene.scene.frozen(self.last_time_s, &self.render_scene.controls, None)
    }

    /// Measures the light of the scene as the last frame showed it. Lights on the camera are at `view`.
    pub fn light_meter(&self, view: &crate::View) -> crate::LightMeter {
        let RenderScene { scene, controls, .. } = &self.render_scene;
        crate::LightMeter::at(scene.clone(), self.last_time_s, controls.clone(), view)
    }

    /// The settings, as far as memory allows them. They keep their tier while its bake is missing.
    #[expect(clippy::misnamed_getters, reason = "the scene's own settings stand in for a missing bake")]
    pub fn settings(&self) -> &Settings {
        &self.render_scene.wanted
    }

    /// Changes the settings, the GI tier included, from the next frame on.
    pub fn configure(&mut self, settings: Settings, progress: Progress<'_>) -> Result<()> {
        match self.render_scene.configure(&mut self.graph, settings.clone(), progress) {
            // The old volume was still there. Without it the new one may fit.
            Err(error) if error.is_shortage() => self.start_again(settings, progress),
            result => result,
        }
    }

    /// What the renderer has had to do without since the last call, one sentence each.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.render_scene.warnings)
    }

    /// Whether the GI tier in force has this output.
    pub fn can_draw(&self, output: Output) -> bool {
        !output.needs_volume() || self.render_scene.gi.is_some()
    }

    /// Draws a frame for [`Renderer::picture`]. It returns while the device is still at work.
    pub fn draw(&mut self, shot: &Shot) -> Result<()> {
        self.record(shot, false)?;
        self.end_frame()
    }

    /// As [`Renderer::draw`], and writes the frame to a RenderDoc capture. The device must have been opened with
    /// [`GpuOptions::renderdoc`](crate::GpuOptions::renderdoc).
    pub fn capture(&mut self, shot: &Shot, path: impl AsRef<Path>) -> Result<()> {
        self.wait()?;
        let capture = Capture::begin(self.graph.gpu())?;
        self.draw(shot)?;
        self.wait()?;
        crate::write_atomically(path.as_ref(), &capture.end()?)
    }

    /// Draws a frame and shows it in a window.
    pub fn present(&mut self, shot: &Shot, surface: &mut Surface) -> Result<()> {
        let picture = self.record(shot, true)?;
        let zone = Zone::new("present");
        self.graph.present(surface, &picture)?;
        drop(zone);
        self.end_frame()
    }

    /// Waits for the last frame, and returns it.
    pub fn picture(&mut self) -> Result<Picture> {
        let (image, output) = self.last.as_ref().ok_or(Error::Input("no frame has been drawn yet".into()))?;
        snapshot::read(&mut self.graph, image, "", output.is_absolute())
    }

    /// The names that [`Renderer::intermediate`] takes.
    pub fn intermediate_names(&self) -> Vec<String> {
        self.graph.images().into_iter().map(|(name, _)| name.into()).collect()
    }

    /// Any image of the last frame, by the name that RenderDoc shows. Packed light is unpacked, and
    /// the slices of a volume are laid side by side.
    pub fn intermediate(&mut self, name: &str) -> Result<Picture> {
        let images = self.graph.images();
        let found = images.iter().find(|(known, _)| *known == name).map(|(_, image)| image.clone());
        let unknown =
            || Error::Input(crate::error::unknown("image", name, images.iter().map(|(known, _)| *known)));
        let image = found.ok_or_else(unknown)?;
        snapshot::read(&mut self.graph, &image, name, true)
    }

    /// Waits until the device has finished every frame.
    pub fn wait(&mut self) -> Result<()> {
        self.graph.wait()?;
        self.profiler.collect(&mut self.graph);
        Ok(())
    }

    /// The frames that the device has finished since the last call, up to a thousand.
    pub fn take_profiles(&mut self) -> Vec<FrameProfile> {
        self.profiler.take()
    }

    /// The device memory in use.
    pub fn memory(&self) -> Memory {
        Memory::of(self.graph.gpu())
    }

    fn record(&mut self, shot: &Shot, for_display: bool) -> Result<Image> {
        if self.has_failed {
            self.start_again(self.render_scene.wanted.clone(), &|_| ())?;
        }
        self.has_failed = false;
        self.check(shot)?;
        self.has_failed = true;
        let _zone = Zone::new("record");
        self.profiler.begin(&self.graph);
        let image = loop {
            self.graph.counters = Default::default();
            match frame::record(&mut self.graph, &mut self.render_scene, shot, for_display) {
                Err(error) if error.is_shortage() => {
                    let smaller =
                        step_down(error, &self.render_scene.wanted, &mut self.render_scene.warnings)?;
                    self.start_again(smaller, &|_| ())?;
                }
                // A shader that compiles may still ask for something that its pass does not give it.
                Err(error) if let Some(proven) = self.proven_shaders.take() => {
                    self.render_scene.warnings.push(format!("the reloaded shaders are not used: {error}"));
                    self.graph.replace_sources(proven)?;
                    self.start_again(self.render_scene.wanted.clone(), &|_| ())?;
                }
                image => break image?,
            }
            self.check(shot)?;
        };
        self.profiler.recorded(&self.graph);
        self.last = Some((image.clone(), shot.output));
        (self.last_time_s, self.proven_shaders, self.has_failed) = (shot.time_s, None, false);
        Ok(image)
    }

    /// Frees all that can be made again, and takes the first settings from these on that fit.
    fn start_again(&mut self, mut settings: Settings, progress: Progress<'_>) -> Result<()> {
        self.last = None;
        loop {
            self.render_scene.shed();
            self.graph.abandon_frame()?;
            match self.render_scene.configure(&mut self.graph, settings.clone(), progress) {
                Err(error) if error.is_shortage() => {
                    settings = step_down(error, &settings, &mut self.render_scene.warnings)?
                }
                result => return result,
            }
        }
    }

    fn end_frame(&mut self) -> Result<()> {
        let zone = Zone::new("submit");
        self.graph.end_frame()?;
        drop(zone);
        self.profiler.end_frame(&mut self.graph);
        Ok(())
    }

    fn check(&self, &Shot { view, size, output, elapsed_s, time_s, .. }: &Shot) -> Result<()> {
        let most = self.graph.gpu().max_target_side();
        let problem = if size.min_element() == 0 || size.max_element() > most {
            format!("cannot draw {}x{}: this device draws 1 to {most} pixels a side", size.x, size.y)
        } else if !self.can_draw(output) {
            "that output shows the voxel volume, which only the realtime and hybrid tiers have".into()
        } else if !view.is_sound() {
            format!("cannot draw from {view:?}")
        } else if elapsed_s.is_nan() || elapsed_s < 0.0 {
            format!("the time since the last frame cannot be {elapsed_s}")
        } else if !time_s.is_finite() {
            format!("the scene time cannot be {time_s}")
        } else {
            return Ok(());
        };
        Err(Error::Input(problem))
    }
}

/// The settings to try after these have run into a shortage.
fn step_down(shortage: Error, settings: &Settings, warnings: &mut Vec<String>) -> Result<Settings> {
    let Some((smaller, change)) = settings.stepped_down() else { return Err(shortage) };
    let cause =
        if let Error::DeviceLimit(cause) = &shortage { cause } else { "the device has too little memory" };
    let warning = format!("{cause}, so the renderer steps down to {change}");
    log::warn!("{warning}");
    warnings.push(warning);
    Ok(smaller)
}

#[cfg(test)]
mod tests {
    use glam::uvec2;

    use super::*;

    /// The mean of the Cornell box's GI, and the warnings.
    fn draw_on(gpu: Gpu, changes: &[(&str, &str)]) -> Result<(f32, String)> {
        let (scene, mut settings) = (Scene::open("cornell")?, Settings::default());
        for (key, value) in [("bake.vertex_budget", "500"), ("bake.samples", "16")].iter().chain(changes) {
            settings.set(key, value)?;
        }
        let shot = Shot::new(scene.camera(None)?.at(0.0), uvec2(32, 24), Output::Gi);
        let mut renderer = Renderer::new(&gpu, scene, settings, &Cache::none(), &|_| ())?;
        (0..40).try_for_each(|_| renderer.draw(&shot))?;
        let mean = renderer.picture()?.mean().element_sum();
        assert_eq!(gpu.take_validation_messages(), [""; 0]);
        Ok((mean, renderer.take_warnings().concat()))
    }

    #[test]
    fn a_tight_limit_steps_the_settings_down_and_the_light_stays() {
        let (usual, warnings) = draw_on(Gpu::lavapipe(|_| ()), &[]).unwrap();
        assert_eq!(warnings, "");
        let old = Gpu::lavapipe(|it| it.version = ash::vk::API_VERSION_1_2);
        assert_eq!(draw_on(old, &[]).unwrap(), (usual, warnings));
        for (gpu, cause, step) in [
            (Gpu::lavapipe(|it| it.limits.max_image_dimension3_d = 400), "a side of gi/cells", "low quality"),
            (
                Gpu::lavapipe(|it| it.limits.max_per_stage_descriptor_storage_images = 8),
                "storage images",
                "baked",
            ),
        ] {
            let (mean, warnings) = draw_on(gpu, &[]).unwrap();
            assert!(warnings.contains(cause) && warnings.contains(step), "{warnings}");
            assert!((mean / usual - 1.0).abs() < 0.15, "{mean} for {usual}");
        }
    }

    #[test]
    fn a_limit_that_no_setting_meets_is_named() {
        let gpu = Gpu::lavapipe(|it| it.limits.max_color_attachments = 1);
        let message = draw_on(gpu, &[("gi.tier", "off")]).unwrap_err().to_string();
        assert_eq!(message, "the colour targets of gbuffer would be 2, and the device allows 1");
    }
}
