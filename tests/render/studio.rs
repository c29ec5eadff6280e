//! A renderer that is checked for validation messages, and parts to build scenes from.

use std::ops::Range;
use std::sync::Arc;

use conelight::glam::{DAffine3, DQuat, UVec2, Vec3, uvec2};
use conelight::{
    Cache, Gpu, GpuOptions, Material, MaterialId, Output, Picture, Renderer, Scene, SceneBuilder,
};
use conelight::{Settings, Shading, Shape, Shot, View};

pub const SIZE: UVec2 = uvec2(128, 72);
pub const SUN_LUX: Vec3 = Vec3::splat(100_000.0);

pub struct Studio {
    pub renderer: Renderer,
    pub size: UVec2,
    gpu: Gpu,
}

pub fn lavapipe() -> Gpu {
    let mut options = GpuOptions::default();
    (options.device, options.validate) = (Some("llvmpipe".into()), true);
    Gpu::new(&options).expect("the tests need lavapipe and the validation layer; run `tools/dev setup`")
}

/// The defaults, changed by words such as `gi.levels=2`.
pub fn settings(changes: &str) -> Settings {
    let mut settings = Settings::default();
    for (key, value) in changes.split_whitespace().map(|change| change.split_once('=').unwrap()) {
        settings.set(key, value).unwrap();
    }
    settings
}

impl Studio {
    pub fn new(scene: impl Into<Arc<Scene>>, changes: &str) -> Self {
        Self::on(&lavapipe(), scene, changes)
    }

    pub fn on(gpu: &Gpu, scene: impl Into<Arc<Scene>>, changes: &str) -> Self {
        // Each test makes its own voxels and bakes, so that none passes on what an older build left.
        let renderer = Renderer::new(gpu, scene, settings(changes), &Cache::none(), &|_| ()).unwrap();
        Self { renderer, size: SIZE, gpu: gpu.clone() }
    }

    /// With a renderer that never waits for a bake.
    pub fn started(scene: Arc<Scene>, changes: &str) -> Self {
        let gpu = lavapipe();
        let renderer = Renderer::start(&gpu, scene, settings(changes), &Cache::none()).unwrap();
        Self { renderer, size: SIZE, gpu }
    }

    pub fn sized(mut self, width: u32, height: u32) -> Self {
        self.size = uvec2(width, height);
        self
    }

    pub fn render(&mut self, view: View, output: Output, frames: u32) -> Picture {
        self.draw(view, output, (0..frames).map(|_| 0.0))
    }

    /// One frame at a scene time.
    pub fn at(&mut self, view: View, output: Output, time_s: f32) -> Picture {
        self.played(view, output, 1, time_s)
    }

    /// The last of some frames that are a sixtieth of a second apart.
    pub fn played(&mut self, view: View, output: Output, frames: u32, time_s: f32) -> Picture {
        self.draw(view, output, (0..frames).rev().map(|left| time_s - left as f32 * Shot::STEP_S))
    }

    fn draw(&mut self, view: View, output: Output, times_s: impl Iterator<Item = f32>) -> Picture {
        for time_s in times_s {
            self.renderer.draw(&Shot::new(view, self.size, output).at(time_s)).unwrap();
        }
        let picture = self.renderer.picture().unwrap();
        assert!(picture.pixels().iter().all(|pixel| pixel.is_finite() && pixel.min_element() >= 0.0));
        keep(&picture, "ours");
        picture
    }

    pub fn reference(&self, view: View, output: Output, samples: u32) -> Picture {
        let picture =
            conelight::reference(self.renderer.scene(), &view, self.size, output, samples, &|_| ()).unwrap();
        keep(&picture, "reference");
        picture
    }

    /// Ours after 60 frames, and the path tracer's.
    pub fn both(&mut self, view: View, output: Output) -> (Picture, Picture) {
        (self.render(view, output, 60), self.reference(view, output, 128))
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.renderer.wait().unwrap();
            assert_eq!(self.gpu.take_validation_messages(), [""; 0]);
        }
    }
}

/// Leaves each test's last pictures in `target/tmp`, to be looked at when it fails.
pub fn keep(picture: &Picture, kind: &str) {
    let test = std::thread::current().name().unwrap_or_default().replace("::", "-");
    picture.save(format!("{}/{test}-{kind}.png", env!("CARGO_TARGET_TMPDIR"))).unwrap();
}

/// Opens the text of a scene file, to which it adds the version.
pub fn scene_file(text: &str) -> Scene {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, format!("version = 1\nshading = 'lambert'\n{text}")).unwrap();
    Scene::open(path).unwrap()
}

pub fn lambert_scene() -> SceneBuilder {
    let mut scene = SceneBuilder::new("test");
    scene.shading(Shading::Lambert);
    scene
}

pub fn grey(scene: &mut SceneBuilder, albedo: f32) -> MaterialId {
    scene.material(Material::new(Vec3::splat(albedo)))
}

pub fn block(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Shape {
    Shape::cuboid(min.into(), max.into())
}

pub fn room(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Shape {
    block(min, max).flipped()
}

/// A square at height 0 that faces up.
pub fn ground(half_width_m: f32) -> Shape {
    Shape::quad(
        Vec3::new(-half_width_m, 0.0, -half_width_m),
        Vec3::Z * 2.0 * half_width_m,
        Vec3::X * 2.0 * half_width_m,
    )
}

pub fn look(position: impl Into<Vec3>, target: impl Into<Vec3>) -> View {
    View::looking_at(position.into(), target.into(), 60.0)
}

pub fn turned(degrees: f64, position: Vec3) -> DAffine3 {
    DAffine3::from_rotation_translation(DQuat::from_rotation_y(degrees.to_radians()), position.as_dvec3())
}

pub fn moved_view(transform: DAffine3, position: impl Into<Vec3>, target: impl Into<Vec3>) -> View {
    let [position, target] =
        [position.into(), target.into()].map(|point: Vec3| transform.transform_point3(point.as_dvec3()));
    look(position.as_vec3(), target.as_vec3())
}

pub fn level(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}

pub fn brightest(picture: &Picture) -> f32 {
    picture.pixels().iter().fold(0.0, |most, pixel| most.max(pixel.max_element()))
}

pub fn patch(picture: &Picture, columns: Range<u32>, rows: Range<u32>) -> Vec3 {
    let count = (columns.len() * rows.len()) as f32;
    rows.flat_map(|y| columns.clone().map(move |x| picture.at(x, y))).sum::<Vec3>() / count
}

/// The level of every square of `side` pixels. Squares average the path tracer's noise away.
pub fn squares(picture: &Picture, side: u32) -> Vec<f32> {
    let count = picture.size() / side;
    let corners = (0..count.y).flat_map(|y| (0..count.x).map(move |x| uvec2(x, y) * side));
    corners.map(|at| level(patch(picture, at.x..at.x + side, at.y..at.y + side))).collect()
}

/// The mean and the largest relative error over squares of `side` pixels.
pub fn errors(ours: &Picture, truth: &Picture, side: u32) -> (f32, f32) {
    let floor = 0.1 * level(truth.mean());
    assert!(floor > 0.0, "the truth is black");
    let each: Vec<f32> = (squares(ours, side).into_iter().zip(squares(truth, side)))
        .map(|(ours, truth)| (ours - truth).abs() / (truth + floor))
        .collect();
    (each.iter().sum::<f32>() / each.len() as f32, each.into_iter().fold(0.0, f32::max))
}

/// Fails if the mean error over squares of 4 pixels, or the error of the worst, is above its limit.
#[track_caller]
pub fn assert_alike((ours, truth): &(Picture, Picture), mean_limit: f32, worst_limit: f32) {
    let (mean, worst) = errors(ours, truth, 4);
    println!("mean error {mean:.3}, worst {worst:.3}");
    assert!(mean <= mean_limit && worst <= worst_limit, "the mean error is {mean}, and the worst {worst}");
}

#[track_caller]
pub fn assert_near(value: f32, truth: f32, share: f32) {
    println!("{value} for {truth}");
    assert!((value - truth).abs() <= share * truth.abs(), "{value} is not within {share} of {truth}");
}
