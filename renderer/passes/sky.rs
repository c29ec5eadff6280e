//! The sky's map on the device, for `sky.glsl`.

use half::f16;

use crate::Result;
use crate::gpu::{Bind, Format, Graph, ImageDesc, Sampler};
use crate::scene::Scene;

#[derive(Default)]
pub struct Sky {
    /// With the hash of its map.
    uploaded: Option<(blake3::Hash, Bind)>,
}

impl Sky {
    /// Uploads the map if it is new. It comes before the frame's other uploads.
    pub fn bind(&mut self, graph: &mut Graph, scene: &Scene) -> Result<Bind> {
        self.uploaded.take_if(|(hash, _)| scene.sky_map.as_ref().is_none_or(|map| map.hash != *hash));
        let mut bind = Bind::new().define("HAS_SKY_MAP", scene.sky_map.is_some());
        let Some(map) = &scene.sky_map else { return Ok(bind) };
        if let Some((_, bind)) = &self.uploaded {
            return Ok(bind.clone());
        }
        let around = Sampler::Material { wrap: [(true, false), (false, false)], is_blocky: false };
        for (name, panorama) in
            [("sky_sharp", &map.sharp), ("sky_soft", &map.soft), ("sky_diffuse", &map.diffuse)]
        {
            let image =
                graph.lasting_image(name, ImageDesc::flat(Format::R16G16B16A16_SFLOAT, panorama.size))?;
            let narrowed = |value: f32| f16::from_f32(value).min(f16::MAX);
            let texels = Vec::from_iter(panorama.texels.iter().map(|texel| texel.to_array().map(narrowed)));
            graph.fill("sky/upload", &image, &texels)?;
            bind = bind.sample(name, &image, around);
        }
        Ok(self.uploaded.insert((map.hash, bind)).1.clone())
    }
}
