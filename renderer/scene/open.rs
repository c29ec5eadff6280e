//! Opens a scene file, a model or a built-in scene by its path or name.

use std::f32::consts::PI;
use std::path::{Path, PathBuf};

use glam::{DVec3, Vec3};

use super::gltf::{Choice, Playing};
use super::limits::{self, MAX_COORDINATE_M};
use super::models::Models;
use super::source_files::Files;
use super::{
    FileRole, Light, LightKind, Scene, SceneBuilder, Shading, SourceFile, built_in, file, gltf, input, obj,
};
use crate::color::luminance;
use crate::error::unknown;
use crate::{Error, Result};

/// A clear day, for a model that brings no light of its own.
const DAY_SKY: Vec3 = Vec3::new(4000.0, 5500.0, 8000.0);
const DAY_SUN_LUX: Vec3 = Vec3::new(80_000.0, 76_000.0, 70_000.0);
/// From the front left, so that the overview camera sees both a lit and a shaded side.
pub(super) const DAY_SUN_DIRECTION: Vec3 = Vec3::new(0.3, -0.8, -0.5);
/// The sky's brightness next to a model's own lights. It shows what they miss without drowning them.
const FILL_SKY_SHARE: f32 = 0.05;

impl Scene {
    /// The names of the built-in scenes. The first is the default.
    pub const BUILT_IN: &[&str] = built_in::NAMES;

    /// Opens a `.toml` scene file, a `.gltf`, `.glb` or `.obj` model, or one of [`Scene::BUILT_IN`].
    ///
    /// Whatever looks wrong but can still be rendered is left in [`Scene::warnings`].
    pub fn open(source: impl AsRef<Path>) -> Result<Self> {
        open(&locate(source.as_ref())?, &mut Models::default())
    }
}

/// Opens a scene as [`Scene::open`] does, and lists the files that it names, whether they were read or not.
pub fn open_with_files(source: &Path) -> Result<(Scene, Vec<SourceFile>)> {
    let (source, mut models) = (locate(source)?, Models::default());
    if built_in_name(&source).is_none() && extension(&source) == "toml" {
        models.watch(&source, FileRole::Scene);
    }
    let scene = open(&source, &mut models)?;
    models.files.extend(scene.bake_file.iter().map(|bake| SourceFile::new(bake, FileRole::Bake)));
    Ok((scene, models.files))
}

/// The file that a typed path means, despite backslashes, escapes or the wrong letter case.
pub(super) fn locate(source: &Path) -> Result<PathBuf> {
    match source.to_str().filter(|_| built_in_name(source).is_none() && !source.exists()) {
        Some(typed) => input::locate_as_typed(typed).map_err(|cause| Error::file(source, cause)),
        None => Ok(source.into()),
    }
}

pub(super) fn open(source: &Path, models: &mut Models) -> Result<Scene> {
    let builder = match (built_in_name(source), &*extension(source)) {
        (None, "toml") => file::parse(source, &file::read_text(source)?, models)?.0,
        (None, "") if !source.exists() => {
            let hint = unknown("built-in scene", &source.to_string_lossy(), Scene::BUILT_IN.iter().copied());
            return Err(Error::file(source, format!("there is no such file, and it is an {hint}")));
        }
        _ => models.get(source, Shading::default(), Choice::default())?,
    };
    build(builder, source, built_in_name(source).is_none() && extension(source) != "toml")
}

/// Checks and finishes what was read from `source`.
pub(super) fn build(builder: SceneBuilder, source: &Path, is_bare_model: bool) -> Result<Scene> {
    check_limits(&builder).map_err(|cause| Error::file(source, cause))?;
    let mut scene = builder.build();
    check_reach(&scene).map_err(|cause| Error::file(source, cause))?;
    scene.settle_day().map_err(|cause| Error::file(source, cause))?;
    scene.name = source.display().to_string();
    if is_bare_model {
        light_bare_model(&mut scene);
    }
    let mistakes = scene.likely_mistakes(is_bare_model && extension(source) == "obj");
    scene.warnings.extend(mistakes);
    Ok(scene)
}

/// `source` as text, if it names a built-in scene.
pub(super) fn built_in_name(source: &Path) -> Option<&str> {
    let text = source.to_str()?;
    let name = text.split_once(':').map_or(text, |(name, _)| name);
    Scene::BUILT_IN.iter().any(|known| known.eq_ignore_ascii_case(name)).then_some(text)
}

/// Loads only those textures that `shading` reads.
pub(super) fn load_model(
    path: &Path,
    shading: Shading,
    choice: Choice,
    files: &Files,
) -> Result<SceneBuilder> {
    files.note(path, FileRole::Model);
    match &*extension(path) {
        "gltf" | "glb" => gltf::load(path, shading, choice, files),
        "obj" => match choice {
            Choice { scene: Some(name), .. } => Err(unknown("scene", name, [])),
            Choice { playing: Playing::Preferring(name), .. } => Err(unknown("animation", name, [])),
            _ => obj::load(path, shading, files),
        },
        _ if !path.exists() => Err("there is no such file".into()),
        _ if path.is_dir() => Err("it is a folder; name the scene file or model in it".into()),
        "toml" => Err("a scene file cannot be the model of another".into()),
        "mtl" => Err("it holds only materials; name the .obj file that uses it".into()),
        _ => Err("this kind of file is not read; export it as glTF 2.0 (.glb or .gltf) or OBJ".into()),
    }
    .map_err(|cause: String| Error::file(path, cause))
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn check_limits(builder: &SceneBuilder) -> std::result::Result<(), String> {
    limits::check_triangles(builder.triangle_count())?;
    limits::check_lights(builder.light_count())?;
    let vertices = builder.shapes().flat_map(|(shape, world_from_object)| {
        shape.positions.iter().map(move |point| world_from_object.transform_point3(point.as_dvec3()))
    });
    let cameras = builder.cameras.iter().flat_map(|camera| &camera.keys).map(|key| key.view.position);
    check_points(vertices.chain(cameras.map(|point| point.as_dvec3())))
}

/// Where the lights are, and where objects go, is only known once the scene is built.
fn check_reach(scene: &Scene) -> std::result::Result<(), String> {
    let lamps =
        scene.lights_at_full_strength().into_iter().filter(|light| light.kind != LightKind::Directional);
    let points = lamps.map(|light| light.position).chain([scene.bounds.min, scene.bounds.max]);
    check_points(points.map(|point| point.as_dvec3() + scene.origin))
}

fn check_points(mut points: impl Iterator<Item = DVec3>) -> std::result::Result<(), String> {
    match points.find(|point| !point.is_finite() || point.abs().max_element() > MAX_COORDINATE_M) {
        Some(point) => Err(format!(
            "something lies at {:?}, over {} km from the origin; check positions and scales",
            point.to_array(),
            MAX_COORDINATE_M / 1000.0
        )),
        None => Ok(()),
    }
}

/// Gives a model daylight, or only a faint sky if it has lights or glowing surfaces of its own.
fn light_bare_model(scene: &mut Scene) {
    let radius_m = (scene.bounds.size().length() / 2.0).max(1e-3);
    let white_surface_radiance = |light: &Light| match light.kind {
        LightKind::Directional => luminance(light.intensity) / PI,
        _ => luminance(light.intensity) / (radius_m * radius_m) / PI,
    };
    let lit = scene.lights_at_full_strength().iter().map(white_surface_radiance).fold(0.0, f32::max);
    let fill = (FILL_SKY_SHARE * lit).max(fill_beside_glow(scene));
    if fill > 0.0 {
        scene.sky = DAY_SKY * (fill / luminance(DAY_SKY)).min(1.0);
    } else {
        scene.sky = DAY_SKY;
        // Any lights that it has are dark, and must not take the sun's place within the limit.
        scene.motion.lamps.clear();
        scene.lights = vec![day_sun()];
    }
}

/// The luminance of a sky that drowns neither the glowing surfaces nor the light that they give.
fn fill_beside_glow(scene: &Scene) -> f32 {
    let glows = Vec::from_iter(scene.materials.iter().map(|material| luminance(material.emission)));
    let most = FILL_SKY_SHARE * glows.iter().copied().fold(0.0, f32::max);
    let (mut area_m2, mut candela) = (0.0, 0.0);
    for mesh in scene.meshes().filter(|_| most > 0.0) {
        for (triangle, &material) in mesh.materials.iter().enumerate() {
            let own_m2 = f64::from(mesh.area_normal(triangle).length());
            area_m2 += own_m2;
            candela += own_m2 * f64::from(glows[material as usize]);
        }
    }
    // In a closed room the mean glow is the mean direct light. The floor is for a glow too small to light anything.
    ((candela / area_m2) as f32).max(FILL_SKY_SHARE * most).min(most)
}

pub(super) fn day_sun() -> Light {
    Light::directional(DAY_SUN_DIRECTION, DAY_SUN_LUX)
}
