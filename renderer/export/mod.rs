//! Writes a baked level out for other programs: glTF with the light in its vertices or in a lightmap, and a grid of
//! probes. `docs/export.md` describes the files.

mod glb;
mod level;
mod lightmap;
mod materials;
mod nodes;
mod primitives;
mod probe_grid;
mod textures;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::baking::Baking;
use crate::{Cache, Error, FLASHLIGHT, GiTier, Progress, Result, Scene, Settings, write_atomically};
use glb::Glb;
use level::Level;
use lightmap::Lightmap;
use probe_grid::ProbeGrid;

/// What an [`Export`] writes. The default is light in the vertices, and no probes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Whether the light goes into a lightmap instead.
    pub has_lightmap: bool,
    /// The width of its texels. With `None` it is 0.1 m, or more for a large level.
    pub texel_m: Option<f32>,
    /// Adds a grid of probes that are this far apart.
    pub probe_spacing_m: Option<f32>,
}

/// An export that has been checked, and knows its files.
pub struct Export {
    scene: Arc<Scene>,
    path: PathBuf,
    /// Only for a lightmap.
    texel_m: Option<f32>,
    probes: Option<ProbeGrid>,
}

impl Export {
    /// Fails at once if `path` is no `.glb`, or the scene or the options are past a limit.
    pub fn new(scene: Arc<Scene>, path: impl Into<PathBuf>, options: &ExportOptions) -> Result<Self> {
        let path = path.into();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb")) {
            return Err(Error::file(path, "the name must end in .glb"));
        }
        crate::Bake::check(&scene)?;
        let of_scene = |cause: String| Error::file(&scene.name, cause);
        let mesh = &scene.flattened().mesh;
        if mesh.triangles.is_empty() {
            return Err(of_scene("it has no still surface to export".into()));
        }
        let mut lengths = options.texel_m.into_iter().chain(options.probe_spacing_m);
        if let Some(length) = lengths.find(|length| !(length.is_normal() && *length > 0.0)) {
            return Err(Error::Input(format!("a texel or a probe spacing cannot be {length} m")));
        }
        let texel_m = options.has_lightmap.then(|| lightmap::texel_for(mesh, options.texel_m));
        let probes = options.probe_spacing_m.map(|spacing_m| ProbeGrid::over(mesh, spacing_m));
        let (texel_m, probes) =
            (texel_m.transpose().map_err(of_scene)?, probes.transpose().map_err(of_scene)?);
        Ok(Self { scene: scene.clone(), path, texel_m, probes })
    }

    /// All that [`Export::write`] writes: the `.glb`, then the files beside it.
    pub fn files(&self) -> Vec<PathBuf> {
        let beside = self.lightmap_files().into_iter().chain(self.probe_file());
        std::iter::once(self.path.clone()).chain(beside).collect()
    }

    /// Takes the bake that the scene file names or the cache has, or makes one, and writes the files.
    /// Returns warnings. `progress` is that of the bake.
    pub fn write(&self, settings: &Settings, cache: &Cache, progress: Progress<'_>) -> Result<Vec<String>> {
        let (scene, mut warnings, mut baking) = (&self.scene, Vec::new(), Baking::new(cache, true));
        let settings = Settings { tier: GiTier::Baked, ..settings.clone() };
        baking.provide(scene, &settings, progress, &mut warnings)?;
        let level = Level::new(scene, baking.bake().expect("the baked tier waits for its bake"));
        let lightmap = self.texel_m.map(|texel_m| Lightmap::new(&level, texel_m)).transpose();
        let lightmap = lightmap.map_err(|cause| Error::file(&scene.name, cause))?;

        let mut glb = Glb::default();
        let mut children = primitives::add_all(&mut glb, &level, lightmap.as_ref().map(|it| &it.atlas));
        children.extend(nodes::add_lights(&mut glb, scene, &mut warnings));
        let root = json!({ "name": "level", "translation": scene.origin, "children": children });
        let mut roots = vec![glb.push("nodes", root)];
        roots.extend(nodes::add_cameras(&mut glb, scene));
        glb.push("scenes", json!({ "nodes": roots, "extras": { "conelight": self.extras() } }));
        let bytes = glb.into_bytes().map_err(|cause| Error::file(&self.path, cause))?;
        let probes = self.probes.as_ref().map(|grid| grid.to_json(&level));

        // The `.glb` comes last, so that a program which watches it finds the others there.
        for (file, picture) in self.lightmap_files().iter().zip(lightmap.iter().flat_map(|it| &it.sides)) {
            picture.save(file)?;
        }
        for (file, text) in self.probe_file().iter().zip(probes) {
            write_atomically(file, text.as_bytes())?;
        }
        write_atomically(&self.path, &bytes)?;
        let mut lamps = scene.motion.lamps.iter();
        if scene.has_movers() || lamps.any(|lamp| lamp.baked_as.is_none() && lamp.name != FLASHLIGHT) {
            warnings.push("objects that move and lights that change are not baked, and are left out".into());
        }
        Ok(warnings)
    }

    /// The front's, and the back's if any is seen.
    fn lightmap_files(&self) -> Vec<PathBuf> {
        let sides = self.texel_m.map_or(0, |_| level::side_count(&self.scene));
        ["lightmap.exr", "lightmap-back.exr"][..sides]
            .iter()
            .map(|end| self.path.with_extension(end))
            .collect()
    }

    fn probe_file(&self) -> Option<PathBuf> {
        self.probes.as_ref().map(|_| self.path.with_extension("probes.json"))
    }

    /// What glTF has no place for.
    fn extras(&self) -> Value {
        let name = |file: &Path| json!(file.file_name().unwrap_or_default().to_string_lossy());
        let mut extras = json!({ "sky": self.scene.sky });
        let lightmaps = ["lightmap", "lightmapBack"].into_iter().zip(self.lightmap_files());
        for (key, file) in lightmaps.chain(self.probe_file().map(|file| ("probes", file))) {
            extras[key] = name(&file);
        }
        extras
    }
}
