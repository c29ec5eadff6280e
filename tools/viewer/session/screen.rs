//! The renderer, a second one for the split view, and the bake that they wait for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use conelight::{Bake, Cache, Gpu, Output, Overlay, Renderer, Result, Scene, Settings, Shot};

use super::interactions::Interactions;
use super::job::Job;

/// The overlay's texture that holds the second renderer's picture.
pub const SPLIT_TEXTURE: u64 = u64::MAX;
/// A bake cannot be stopped, so none starts while a light is still being dragged.
const QUIET_BEFORE_BAKING: Duration = Duration::from_secs(1);

/// The setting in which the right side of a split view differs, and its value there.
pub type SplitSetting = (&'static str, &'static str);

pub const SPLIT_SETTINGS: [SplitSetting; 6] = [
    ("gi.tracer", "wide"),
    ("gi.tracer", "guarded"),
    ("gi.tier", "realtime"),
    ("gi.tier", "hybrid"),
    ("gi.tier", "baked"),
    ("gi.tier", "off"),
];

pub struct Screen {
    gpu: Gpu,
    cache: Cache,
    pub renderer: Renderer,
    /// What was last asked for. A renderer that is short of memory holds less.
    pub settings: Settings,
    split: Option<(Renderer, SplitSetting)>,
    baking: Option<Job<Bake>>,
    last_change: Option<Instant>,
    /// Then none is made again until the settings change.
    has_no_room_for_bake: bool,
}

impl Screen {
    pub fn new(gpu: &Gpu, cache: Cache, scene: Arc<Scene>, settings: Settings) -> Result<Self> {
        let renderer = Renderer::start(gpu, scene, settings.clone(), &cache)?;
        Ok(Self {
            gpu: gpu.clone(),
            cache,
            renderer,
            settings,
            split: None,
            baking: None,
            last_change: None,
            has_no_room_for_bake: false,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        std::iter::once(&mut self.renderer).chain(self.split.as_mut().map(|(renderer, _)| renderer))
    }

    /// After an error the old scene still shows.
    pub fn show(&mut self, scene: &Arc<Scene>) -> Result<()> {
        self.last_change = Some(Instant::now());
        self.renderer.replace_scene(scene.clone())?;
        if self.split.as_mut().is_some_and(|(renderer, _)| renderer.replace_scene(scene.clone()).is_err()) {
            self.split = None;
        }
        Ok(())
    }

    /// Settings that fail are not tried again until they change.
    pub fn configure(&mut self, settings: Settings) -> Result<()> {
        if settings == self.settings {
            return Ok(());
        }
        (self.settings, self.last_change) = (settings.clone(), Some(Instant::now()));
        self.has_no_room_for_bake = false;
        self.renderer.configure(settings, &|_| ())
    }

    pub fn reload_shaders(&mut self) -> Result<()> {
        self.renderers().try_for_each(Renderer::reload_shaders)
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        self.renderers().flat_map(Renderer::take_warnings).collect()
    }

    pub fn split_setting(&self) -> Option<SplitSetting> {
        self.split.as_ref().map(|(_, split_setting)| *split_setting)
    }

    pub fn split(&mut self, split_setting: Option<SplitSetting>) -> Result<()> {
        let settings =
            split_setting.map(|split_setting| split_settings(&self.renderer, split_setting)).transpose()?;
        self.split = None;
        if let Some((split_setting, settings)) = split_setting.zip(settings) {
            let scene = self.renderer.scene().clone();
            self.split = Some((Renderer::start(&self.gpu, scene, settings, &self.cache)?, split_setting));
        }
        Ok(())
    }

    pub fn bake_progress(&self) -> Option<f32> {
        self.baking.as_ref().map(Job::progress)
    }

    /// Hands over a finished bake, or starts on one that is missing. Returns whether the wait is over.
    pub fn tend_bake(&mut self) -> Result<bool> {
        if let Some(job) = &self.baking {
            let Some(bake) = job.take().map(Arc::new) else { return Ok(false) };
            self.baking = None;
            let taken = self.renderers().try_for_each(|renderer| renderer.set_bake(bake.clone()));
            self.has_no_room_for_bake = taken.is_err();
            return taken.map(|()| self.renderers().all(|renderer| renderer.missing_bake().is_none()));
        }
        let is_quiet = self.last_change.is_none_or(|change| change.elapsed() > QUIET_BEFORE_BAKING);
        let missing = self.renderers().find_map(|renderer| renderer.missing_bake());
        if let Some(options) = missing.filter(|_| is_quiet && !self.has_no_room_for_bake) {
            let (scene, cache) = (self.renderer.scene().clone(), self.cache.clone());
            self.baking = Some(Job::start(move |reporter| {
                let progress = |share| reporter.progress(share);
                reporter.deliver(Bake::load_or_make(&scene, &options, &cache, &progress));
            }));
        }
        Ok(false)
    }

    /// Draws the right side of a split view into the overlay. After an error the view is whole again.
    pub fn draw_split(
        &mut self,
        shot: &Shot,
        interactions: &Interactions,
        overlay: &mut Overlay,
    ) -> Result<()> {
        let Some((mut renderer, split_setting)) = self.split.take() else {
            overlay.free_texture(SPLIT_TEXTURE);
            return Ok(());
        };
        renderer.configure(split_settings(&self.renderer, split_setting)?, &|_| ())?;
        interactions.apply(&mut renderer);
        let mut shot = *shot;
        if !renderer.can_draw(shot.output) {
            shot.output = Output::Final;
        }
        renderer.draw_into(&shot, overlay, SPLIT_TEXTURE)?;
        self.split = Some((renderer, split_setting));
        Ok(())
    }
}

/// The exposure is the first renderer's, or each side would hide how much darker it is.
fn split_settings(first: &Renderer, (key, value): SplitSetting) -> Result<Settings> {
    let mut settings = first.settings().clone();
    let ev100 = first.reading().ev100.clamp(-20.0, 30.0);
    settings.set(key, value)?.set("exposure.auto", "false")?.set("exposure.ev100", &ev100.to_string())?;
    settings.check()?;
    Ok(settings)
}
