//! Which bake a renderer needs, which it has, and what it draws meanwhile.

use std::sync::Arc;

use crate::gi;
use crate::{Bake, BakeOptions, Cache, GiTier, Progress, Result, Scene, Settings};

#[derive(Clone)]
pub struct Baking {
    pub cache: Cache,
    /// Whether a missing bake is made on the spot. If not, the program is to bring it.
    waits: bool,
    needed: Option<BakeOptions>,
    /// It is always of the scene's surfaces. While it is not the needed one, it is better than none.
    bake: Option<Arc<Bake>>,
    is_the_needed_one: bool,
}

impl Baking {
    pub fn new(cache: &Cache, waits: bool) -> Self {
        Self { cache: cache.clone(), waits, needed: None, bake: None, is_the_needed_one: false }
    }

    /// For a scene with other surfaces.
    pub fn emptied(&self) -> Self {
        Self::new(&self.cache, self.waits)
    }

    /// For a scene with the same surfaces, whose lights may differ.
    pub fn checked_against(self, scene: &Scene) -> Self {
        let fits = self.bake.as_ref().is_some_and(|bake| bake.stale_because(scene).is_none());
        Self { is_the_needed_one: self.is_the_needed_one && fits, ..self }
    }

    pub fn with(self, bake: Arc<Bake>, scene: &Scene) -> Self {
        let is_wanted = self.needed.is_some_and(|needed| bake.options.is_none_or(|made| made == needed));
        match is_wanted && bake.stale_because(scene).is_none() {
            true => Self { bake: Some(bake), is_the_needed_one: true, ..self },
            false => self,
        }
    }

    pub fn bake(&self) -> Option<&Arc<Bake>> {
        self.bake.as_ref()
    }

    pub fn missing(&self) -> Option<BakeOptions> {
        self.needed.filter(|_| !self.is_the_needed_one)
    }

    /// The settings to draw with.
    pub fn in_force(&self, scene: &Scene, wanted: &Settings) -> Settings {
        let tier = if self.missing().is_some() { GiTier::Realtime } else { possible_tier(scene, wanted) };
        Settings { tier, ..wanted.fitted_to(scene) }
    }

    /// Gets the bake that the scene file names if that fits the scene, or else makes one if it may wait.
    pub fn provide(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        progress: Progress<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let needed = needed(scene, settings);
        needed.map_or(Ok(()), |_| Bake::check(scene))?;
        let is_new_need = std::mem::replace(&mut self.needed, needed) != needed;
        self.is_the_needed_one &= !is_new_need;
        self.bake = self.bake.take().filter(|_| needed.is_some());
        if let Some(path) = scene.bake_file.as_ref().filter(|_| is_new_need && needed.is_some()) {
            let shipped = path.exists().then(|| Bake::load(path, scene)).transpose()?;
            match shipped
                .as_ref()
                .map_or(Some("there is no such file".into()), |bake| bake.stale_because(scene))
            {
                None => (self.bake, self.is_the_needed_one) = (shipped.map(Arc::new), true),
                Some(cause) => warnings.push(format!(
                    "{} is not used: {cause}; make it again with `conelight bake -o`",
                    path.display()
                )),
            }
        }
        if let Some(options) = self.missing().filter(|_| self.waits) {
            let bake = Bake::load_or_make(scene, &options, &self.cache, progress);
            (self.bake, self.is_the_needed_one) = (Some(Arc::new(bake)), true);
        }
        Ok(())
    }
}

/// The bake has no bounces of a sun that moves, and the hybrid tier would take them from there.
fn possible_tier(scene: &Scene, wanted: &Settings) -> GiTier {
    if wanted.tier == GiTier::Hybrid && scene.running_day().is_some() {
        GiTier::Realtime
    } else {
        wanted.tier
    }
}

/// A scene that the volume holds whole has no surface beyond it, so the realtime tier skips its bake.
fn needed(scene: &Scene, settings: &Settings) -> Option<BakeOptions> {
    let is_needed = match possible_tier(scene, settings) {
        GiTier::Realtime => settings.use_bake && !gi::holds(&scene.bounds, &settings.fitted_to(scene)),
        GiTier::Hybrid | GiTier::Baked => true,
        GiTier::Off => false,
    };
    is_needed.then(|| settings.bake_options())
}
