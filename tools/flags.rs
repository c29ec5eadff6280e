//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use conelight::glam::UVec2;
use conelight::{
    Blender, Cache, Choice, Error, GiTier, Gpu, GpuOptions, Output, Picture, Quality, Renderer, Result,
    Scene, SceneLoader, Settings, SourceFile,
};
use winit::dpi::{LogicalSize, PhysicalSize, Size};

use crate::{console, names, outputs};

/// One that opens `.blend` files through the user's Blender and cache.
pub fn loader() -> SceneLoader {
    SceneLoader::with_blender(Blender::user())
}

/// Opens a scene under the sky of its settings, and passes on its warnings. Also gives its files.
pub fn open_scene(
    source: &Path,
    settings_for: impl FnOnce(&Scene) -> Result<Settings>,
) -> Result<(Arc<Scene>, Settings, Vec<SourceFile>)> {
    let mut loader = loader();
    let scene = loader.open(source)?;
    let settings = settings_for(&scene)?;
    let scene = Arc::new(scene).under_sky_of(&settings)?;
    console::warn(scene.warnings());
    Ok((scene, settings, loader.files()))
}

#[derive(clap::Args)]
pub struct ViewFlags {
    /// A camera or path of the scene [default: the first]
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// Width and height in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<UVec2>,
}

impl ViewFlags {
    pub fn size(&self) -> UVec2 {
        self.size.unwrap_or(UVec2::new(1280, 720))
    }

    /// The default is in points, so that the overlay has room on a high-DPI screen.
    pub fn window_size(&self) -> Size {
        let UVec2 { x, y } = self.size();
        if self.size.is_some() { PhysicalSize::new(x, y).into() } else { LogicalSize::new(x, y).into() }
    }
}

#[derive(clap::Args)]
pub struct PictureFlags {
    /// The .png or .exr to write [default: a new PNG here, named after the scene]
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: Option<PathBuf>,
    /// What the pixels hold [default: final for PNG, hdr for EXR]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = choice::<Output>())]
    output: Option<Output>,
    /// The scene time of the picture, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = not_negative, allow_negative_numbers = true)]
    pub time: f32,
}

impl PictureFlags {
    pub fn make_folder(&self) -> Result<()> {
        self.file.as_deref().and_then(Path::parent).map_or(Ok(()), outputs::make_folder)
    }

    /// The file, and what goes into it. It checks the name and the folder, so that no work is lost to a mistake in them.
    pub fn destination(&self, scene: &Path) -> Result<(PathBuf, Output)> {
        let file =
            self.file.clone().unwrap_or_else(|| names::free_path(Path::new(""), &names::stem(scene), "png"));
        Picture::check_destination(&file)?;
        let is_exr = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exr"));
        Ok((file, self.output.unwrap_or(if is_exr { Output::Hdr } else { Output::Final })))
    }
}

#[derive(clap::Args, Clone)]
pub struct SettingFlags {
    /// Where indirect light comes from [default: realtime]
    #[arg(long, value_name = "TIER", ignore_case = true, value_parser = choice::<GiTier>())]
    gi: Option<GiTier>,
    /// Use no baked light, and bake none: beyond the volume there is only the sky
    #[arg(long)]
    no_bake: bool,
    /// A trade of speed against accuracy
    #[arg(long, default_value = "medium", ignore_case = true, value_parser = choice::<Quality>())]
    pub quality: Quality,
    /// Override a setting; `conelight settings` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SettingFlags {
    /// The quality's defaults, then the scene file's settings, then the flags.
    pub fn settings(&self, scene: &Scene) -> Result<Settings> {
        self.settings_over(scene, &[])
    }

    /// The same, with `assignments` between the scene file's settings and the flags.
    pub fn settings_over(&self, scene: &Scene, assignments: &[String]) -> Result<Settings> {
        let mut settings = Settings::for_scene(scene, self.quality)?;
        assign(&mut settings, assignments)?;
        for (key, value) in self.overrides()? {
            settings.set(&key, &value)?;
        }
        settings.check()?;
        Ok(settings)
    }

    /// The keys and values that the flags set, in the order that they apply.
    pub fn overrides(&self) -> Result<Vec<(String, String)>> {
        let tier = self.gi.map(|tier| format!("gi.tier={tier:?}"));
        let bake = self.no_bake.then(|| "gi.bake=false".to_string());
        tier.iter().chain(&bake).chain(&self.set).map(|assignment| key_and_value(assignment)).collect()
    }

    /// These flags and one more, where `key` is a setting or `quality`.
    pub fn overridden(&self, key: &str, value: &str) -> Result<Self> {
        let mut flags = self.clone();
        if key.eq_ignore_ascii_case("quality") {
            let unknown =
                || Error::Input(format!("unknown quality `{value}`; choose from low, medium, high"));
            flags.quality = Quality::from_name(value).ok_or_else(unknown)?;
        } else {
            flags.set.push(format!("{key}={value}"));
        }
        Ok(flags)
    }
}

pub fn assign(settings: &mut Settings, assignments: &[String]) -> Result<()> {
    for assignment in assignments {
        let (key, value) = key_and_value(assignment)?;
        settings.set(&key, &value)?;
    }
    Ok(())
}

fn key_and_value(assignment: &str) -> Result<(String, String)> {
    let malformed = || Error::Input(format!("--set takes KEY=VALUE, not `{assignment}`"));
    let (key, value) = assignment.split_once('=').ok_or_else(malformed)?;
    Ok((key.trim().to_lowercase(), value.into()))
}

#[derive(clap::Args)]
pub struct DeviceFlags {
    /// An index from `conelight devices`, or part of a name [default: the fastest kind]
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    /// Run the validation layer with synchronization checks; any message fails the run
    #[arg(long)]
    pub validate: bool,
    /// Use no more device memory than this, as a smaller card would
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<u32>,
    /// Let the Tracy profiler connect from this machine
    #[arg(long)]
    pub tracy: bool,
}

impl DeviceFlags {
    pub fn open(&self, renderdoc: bool) -> Result<Gpu> {
        self.open_with(|options| options.renderdoc = renderdoc)
    }

    pub fn open_with(&self, choose: impl FnOnce(&mut GpuOptions)) -> Result<Gpu> {
        if self.tracy {
            conelight::start_tracy();
        }
        let mut options = GpuOptions::default();
        (options.device, options.validate) = (self.device.clone(), self.validate);
        options.shader_folder = shader_folder()?;
        choose(&mut options);
        options.memory_limit = self.memory_limit.map(|mib| u64::from(mib) << 20);
        Gpu::new(&options)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn shader_folder() -> Result<Option<PathBuf>> {
    let check = |folder: PathBuf| Renderer::check_shaders(&folder).map(|()| folder);
    let checked = variable("CONELIGHT_SHADERS").map(check).transpose();
    checked.map_err(|cause| Error::Input(format!("CONELIGHT_SHADERS: {cause}")))
}

/// Makes a renderer, with a progress bar should it have to bake.
pub fn renderer(gpu: &Gpu, scene: impl Into<Arc<Scene>>, settings: Settings) -> Result<Renderer> {
    let make =
        |progress: conelight::Progress<'_>| Renderer::new(gpu, scene, settings, &Cache::user(), progress);
    let mut renderer = console::with_progress("baking", make)?;
    console::warn(renderer.take_warnings());
    Ok(renderer)
}

/// Reads a variant by its name. `--help` lists them, each with its own help.
pub fn choice<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let values = T::ALL.iter().map(|variant| PossibleValue::new(variant.name()).help(variant.help()));
    PossibleValuesParser::new(values).try_map(|name| T::from_name(&name).ok_or("there is no such value"))
}

fn size(text: &str) -> std::result::Result<UVec2, String> {
    /// The largest image that desktop Vulkan drivers all accept.
    const MAX_SIDE: u32 = 16384;
    let side = |text: &str| text.trim().parse::<u32>().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    sides.ok_or(format!("give a width and a height from 1 to {MAX_SIDE}, such as 1280x720"))
}

pub fn not_negative(text: &str) -> std::result::Result<f32, String> {
    text.parse()
        .ok()
        .filter(|number: &f32| number.is_finite() && *number >= 0.0)
        .ok_or("give a number of 0 or more".into())
}

/// Reads 0.1 or 10%.
pub fn share(text: &str) -> std::result::Result<f32, String> {
    match text.strip_suffix('%') {
        Some(percent) => Ok(not_negative(percent.trim())? / 100.0),
        None => not_negative(text),
    }
}
