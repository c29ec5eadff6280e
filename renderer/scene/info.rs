//! A summary of a scene.

use std::fmt;

use glam::Vec3;

use super::{Mesh, Scene};

/// What a scene holds. It serialises to the JSON of `conelight info --json`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct SceneInfo {
    /// The file name or built-in name.
    pub name: String,
    /// Every instance counts, still or movable; triangles with no area do not.
    pub triangles: usize,
    /// After instances are flattened.
    pub vertices: usize,
    /// The number of materials in use.
    pub materials: usize,
    /// The number of textures in use.
    pub textures: usize,
    /// The memory that textures and their mips take.
    pub texture_bytes: usize,
    /// The triangles that belong to movable objects, and so are not baked.
    pub movable_triangles: usize,
    /// The number of movable meshes. All that moves rigidly with one node is one.
    pub objects: usize,
    /// Every name that [`Scene::object`] takes.
    pub object_names: Vec<String>,
    /// Those of them that have a hinge.
    pub doors: Vec<String>,
    /// The models' animations that play. One with no name goes by its number.
    pub animations: Vec<String>,
    /// Those that do not, because another drives the same nodes.
    pub idle_animations: Vec<String>,
    /// The number of crowds.
    pub crowds: usize,
    /// Their members together.
    pub crowd_members: usize,
    /// Their triangles at full detail. They are no part of `triangles`.
    pub crowd_triangles: u64,
    /// The memory that their animation textures take.
    pub crowd_texture_bytes: usize,
    /// The number of decals, with those of effects.
    pub decals: usize,
    /// The number of particle emitters, with those of effects.
    pub emitters: usize,
    /// The most particles and ribbon segments that can be alive at once.
    pub particles: u64,
    /// The number of lights of every type, on or off.
    pub lights: usize,
    /// Those of them that may move, flicker or switch, and so are not baked.
    pub live_lights: usize,
    /// Every name that [`Scene::light`] takes.
    pub light_names: Vec<String>,
    /// Triangles whose material glows.
    pub glowing_triangles: usize,
    /// The sky's radiance in cd/m².
    pub sky: [f32; 3],
    /// The solar hour at scene time 0, if the sky is a day.
    pub hour: Option<f64>,
    /// Every name that [`Scene::camera`] takes, paths included. The first is the default.
    pub cameras: Vec<String>,
    /// Those cameras that move.
    pub paths: Vec<String>,
    /// The box around all triangles, wherever their animations take them.
    pub bounds: WorldBounds,
    /// As [`Scene::warnings`].
    pub warnings: Vec<String>,
}

/// An axis-aligned box in world coordinates, in metres.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct WorldBounds {
    /// The least X, Y and Z.
    pub min: [f32; 3],
    /// The greatest X, Y and Z.
    pub max: [f32; 3],
}

impl Scene {
    /// Counts what the scene holds.
    pub fn info(&self) -> SceneInfo {
        let world = |point: Vec3| (point.as_dvec3() + self.origin).as_vec3().to_array();
        let paths = self.cameras.iter().filter(|camera| camera.keys.len() > 1);
        let mips = self.textures.iter().flat_map(|texture| texture.mips.iter());
        let (motion, crowds, instances) = (&self.motion, &self.dressing.crowds, &self.mesh.instances);
        let placed = instances.all.iter().map(|instance| &instances.prototype_of(instance).mesh);
        SceneInfo {
            name: self.name.clone(),
            triangles: self.meshes().map(|mesh| mesh.triangles.len()).sum::<usize>()
                + instances.triangle_count(),
            vertices: self.meshes().chain(placed).map(|mesh| mesh.positions.len()).sum(),
            materials: self.materials.len(),
            textures: self.textures.len(),
            texture_bytes: mips.map(|mip| size_of_val(&mip[..])).sum(),
            movable_triangles: self.objects.iter().map(|object| object.mesh.triangles.len()).sum(),
            objects: self.objects.len(),
            object_names: given(motion.nodes.iter().map(|node| &node.name)),
            doors: given(motion.nodes.iter().filter(|node| node.swing.is_some()).map(|node| &node.name)),
            animations: motion.animations.clone(),
            idle_animations: motion.idle_animations.clone(),
            crowds: crowds.all.len(),
            crowd_members: crowds.member_count(),
            crowd_triangles: crowds.triangle_count(0),
            crowd_texture_bytes: crowds.texture_bytes(),
            decals: self.dressing.decals.all().len(),
            emitters: self.dressing.particles.emitters().len(),
            particles: self.dressing.particles.most_quads(),
            lights: self.light_count(),
            live_lights: self.light_count() - self.lights.len(),
            light_names: given(motion.lamps.iter().map(|lamp| &lamp.name)),
            glowing_triangles: self.glowing_triangle_count(),
            sky: self.sky.to_array(),
            hour: self.day.as_ref().map(|day| day.hour),
            cameras: self.cameras.iter().map(|camera| camera.name.clone()).collect(),
            paths: paths.map(|camera| camera.name.clone()).collect(),
            bounds: WorldBounds { min: world(self.bounds.min), max: world(self.bounds.max) },
            warnings: self.warnings.clone(),
        }
    }

    pub(crate) fn glowing_triangle_count(&self) -> usize {
        let glows = |material: &&u32| self.materials[**material as usize].emission != Vec3::ZERO;
        self.meshes().flat_map(|mesh| &mesh.materials).filter(glows).count()
    }

    pub(crate) fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        std::iter::once(&self.mesh).chain(self.objects.iter().map(|object| &object.mesh))
    }
}

fn given<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.filter(|name| !name.is_empty()).cloned().collect()
}

/// The first few names after a colon, or nothing. The JSON has them all.
fn listed(names: &[String]) -> String {
    const SHOWN: usize = 8;
    match names.len() {
        0 => String::new(),
        1..=SHOWN => format!(": {}", names.join(", ")),
        count => format!(": {} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

impl fmt::Display for SceneInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (min, max) = (Vec3::from(self.bounds.min), Vec3::from(self.bounds.max));
        let size = max - min;
        let label = |name: &String| match self.paths.contains(name) {
            true => format!("{name} (path)"),
            false => name.clone(),
        };
        writeln!(f, "scene      {}", self.name)?;
        writeln!(f, "triangles  {} ({} glowing)", self.triangles, self.glowing_triangles)?;
        writeln!(f, "vertices   {}", self.vertices)?;
        writeln!(f, "materials  {}", self.materials)?;
        writeln!(
            f,
            "textures   {} ({:.1} MiB)",
            self.textures,
            self.texture_bytes as f64 / f64::from(1 << 20)
        )?;
        if self.objects > 0 {
            let (triangles, doors) = (self.movable_triangles, self.doors.len());
            writeln!(
                f,
                "objects    {} ({triangles} triangles, {doors} doors){}",
                self.objects,
                listed(&self.object_names)
            )?;
        }
        for (state, names) in [("playing", &self.animations), ("idle", &self.idle_animations)] {
            if !names.is_empty() {
                writeln!(f, "animations {} {state}{}", names.len(), listed(names))?;
            }
        }
        if self.crowds > 0 {
            let Self { crowds, crowd_members: members, crowd_triangles: triangles, .. } = self;
            let mib = self.crowd_texture_bytes as f64 / f64::from(1 << 20);
            writeln!(
                f,
                "crowds     {crowds} ({members} members, {triangles} triangles, {mib:.1} MiB of animation)"
            )?;
        }
        if self.decals > 0 {
            writeln!(f, "decals     {}", self.decals)?;
        }
        if self.emitters > 0 {
            writeln!(f, "emitters   {} (up to {} particles)", self.emitters, self.particles)?;
        }
        writeln!(f, "lights     {} ({} live){}", self.lights, self.live_lights, listed(&self.light_names))?;
        let sky = Vec3::from(self.sky);
        let decimals = if sky == Vec3::ZERO { 0 } else { (2.0 - sky.max_element().log10().floor()) as usize };
        let hour = self.hour.map(|hour| format!(" at hour {hour}")).unwrap_or_default();
        writeln!(f, "sky        {sky:.decimals$} cd/m²{hour}")?;
        writeln!(f, "cameras    {}", self.cameras.iter().map(label).collect::<Vec<_>>().join(", "))?;
        write!(f, "bounds     {min:.2} to {max:.2} ({:.2} x {:.2} x {:.2} m)", size.x, size.y, size.z)?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning    {warning}"))
    }
}
