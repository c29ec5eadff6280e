//! Rendered images, what they hold, and their PNG and EXR forms.

use std::io::Cursor;
use std::path::Path;

use glam::{UVec2, Vec3};

use crate::color::{FILM_GREY, METERED_FROM, METERED_TO, linear_from_srgb, luminance, srgb_from_linear};
use crate::schema::choice;
use crate::{Error, Result, write_atomically};

choice! {
    /// What each pixel of a render holds.
    #[non_exhaustive]
    pub enum Output {
        /// The picture: exposure, bloom, tone mapping and anti-aliasing
        Final = "final",
        /// Radiance in cd/m², before exposure
        Hdr = "hdr",
        /// Irradiance / π from point, spot and directional lights, shadowed
        Direct = "direct",
        /// Irradiance / π from bounces, the sky and glowing surfaces
        Gi = "gi",
        /// Base colour
        Albedo = "albedo",
        /// The shading normal in world space, mapped to 0..1
        Normal = "normal",
        /// Distance along the view axis in metres
        Depth = "depth",
        /// Radiance from specular reflection alone
        Specular = "specular",
        /// The lit voxels, as cones see them
        Voxels = "voxels",
        /// Which clipmap level, or the bake, lights each pixel
        Levels = "levels",
        /// A heat map of the steps that each pixel's cones took, white at 64
        Steps = "steps",
        /// Illuminance in false colour, from blue at 1 lux through green at 100 to red at 10,000
        Lux = "lux",
        /// The voxels' albedo, unlit
        VoxelAlbedo = "voxel-albedo",
        /// The cut links that face the camera: red along X, green along Y and blue along Z
        Links = "links",
    }
}

impl Output {
    /// The sRGB colours of [`Output::Lux`], each ten times the lux of the last. Between them they are blended.
    pub const LUX_SCALE: [(f32, [u8; 3]); 7] = [
        (0.1, [20, 10, 40]),
        (1.0, [50, 70, 200]),
        (10.0, [30, 185, 215]),
        (100.0, [70, 200, 70]),
        (1000.0, [245, 215, 50]),
        (10_000.0, [225, 50, 30]),
        (100_000.0, [255, 235, 245]),
    ];

    /// Linear. `shade.comp` has its twin.
    pub(crate) fn color_of_lux(lux: f32) -> Vec3 {
        let colors = Self::LUX_SCALE
            .map(|(_, codes)| Vec3::from(codes.map(|code| linear_from_srgb(f32::from(code) / 255.0))));
        let along = (lux / Self::LUX_SCALE[0].0).log10().clamp(0.0, (colors.len() - 1) as f32);
        let below = (along as usize).min(colors.len() - 2);
        colors[below].lerp(colors[below + 1], along - below as f32)
    }

    /// Whether values are in absolute units, so that a PNG has to expose them.
    pub(crate) fn is_absolute(self) -> bool {
        matches!(self, Self::Hdr | Self::Direct | Self::Gi | Self::Depth | Self::Specular | Self::Voxels)
    }

    /// Whether it shows the voxel volume and not the scene.
    pub(crate) fn needs_volume(self) -> bool {
        matches!(self, Self::Voxels | Self::Levels | Self::Steps | Self::VoxelAlbedo | Self::Links)
    }
}

/// The float attribute of an EXR that holds [`Picture::noise`].
pub(crate) const NOISE_ATTRIBUTE: &str = "conelightNoise";

/// A linear RGB image, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    size: UVec2,
    pixels: Vec<Vec3>,
    /// The values are in physical units, and not yet in the range of a display.
    absolute: bool,
    noise: Option<f32>,
}

impl Picture {
    pub(crate) fn new(size: UVec2, pixels: Vec<Vec3>, absolute: bool) -> Self {
        assert_eq!(pixels.len(), size.element_product() as usize);
        Self { size, pixels, absolute, noise: None }
    }

    /// Takes linear values, with rows from the top. A PNG exposes those that are `absolute`, and shows the others as they are.
    pub fn from_fn(size: UVec2, absolute: bool, pixel: impl Fn(UVec2) -> Vec3) -> Self {
        let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
        Self::new(size, places.map(pixel).collect(), absolute)
    }

    pub(crate) fn with_noise(self, noise: Option<f32>) -> Self {
        Self { noise, ..self }
    }

    /// For a path-traced picture: about how far it is from one with no noise, as [`compare`](crate::compare()) measures it.
    /// An EXR keeps it.
    pub fn noise(&self) -> Option<f32> {
        self.noise
    }

    /// Width and height in pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// All pixels, row by row.
    pub fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }

    /// The pixel in column `x` of row `y`. Panics outside the picture.
    pub fn at(&self, x: u32, y: u32) -> Vec3 {
        assert!(x < self.size.x, "column {x} is outside the picture");
        self.pixels[(y * self.size.x + x) as usize]
    }

    pub(crate) fn is_absolute(&self) -> bool {
        self.absolute
    }

    /// The mean of all pixels.
    pub fn mean(&self) -> Vec3 {
        let sum: glam::DVec3 = self.pixels.iter().map(|pixel| pixel.as_dvec3()).sum();
        (sum / self.pixels.len() as f64).as_vec3()
    }

    /// Fails unless [`Picture::save`] knows the extension of `path` and its folder exists.
    pub fn check_destination(path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        format_of(path)?;
        crate::check_folder_of(path)
    }

    /// Writes a `.exr` with the values as they are, or a `.png` exposed so that it can be seen.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = match format_of(path)? {
            image::ImageFormat::Png => self.to_png()?,
            _ => self.to_exr().map_err(|cause| Error::file(path, cause))?,
        };
        write_atomically(path, &bytes)
    }

    /// The bytes that [`Picture::save`] writes to a `.png`.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let shown = self.exposed(self.exposure()).pixels.into_iter().flat_map(|pixel| pixel.to_array());
        let codes: Vec<u8> = shown.map(|value| (srgb_from_linear(value) * 255.0).round() as u8).collect();
        let (mut bytes, UVec2 { x, y }) = (Cursor::new(Vec::new()), self.size);
        image::write_buffer_with_format(
            &mut bytes,
            &codes,
            x,
            y,
            image::ColorType::Rgb8,
            image::ImageFormat::Png,
        )
        .map_err(|cause| Error::Input(format!("cannot make a PNG: {cause}")))?;
        Ok(bytes.into_inner())
    }

    pub(crate) fn to_exr(&self) -> exr::error::Result<Vec<u8>> {
        use exr::prelude::{AttributeValue, Image, SpecificChannels, Vec2, WritableImage};
        let channels = SpecificChannels::rgb(|Vec2(x, y): Vec2<usize>| {
            <(f32, f32, f32)>::from(self.at(x as u32, y as u32))
        });
        let (mut image, mut bytes) =
            (Image::from_channels((self.size.x as usize, self.size.y as usize), channels), Vec::new());
        image
            .layer_data
            .attributes
            .other
            .extend(self.noise.map(|noise| (NOISE_ATTRIBUTE.into(), AttributeValue::F32(noise))));
        image.write().to_unbuffered(Cursor::new(&mut bytes))?;
        Ok(bytes)
    }

    /// The factor that brings the typical lit pixel to middle grey.
    pub(crate) fn exposure(&self) -> f32 {
        const MIDDLE_GREY: f32 = 0.22;
        let mean = luminance(self.mean());
        // A floor under the logarithm keeps nearly black pixels from deciding the exposure.
        let lit = self.pixels.iter().map(|&pixel| luminance(pixel)).filter(|&level| level > 0.0);
        let (sum, count) = lit
            .fold((0.0, 0.0), |(sum, count), level| (sum + f64::from(level + 0.05 * mean).ln(), count + 1.0));
        if count > 0.0 { MIDDLE_GREY / (sum / count).exp() as f32 } else { 1.0 }
    }

    /// The exposure that the renderer's meter would settle on, but for its weighting of the middle.
    pub(crate) fn metered_exposure(&self) -> f32 {
        let mut levels: Vec<f32> =
            self.pixels.iter().map(|&pixel| luminance(pixel)).filter(|&level| level > 0.0).collect();
        levels.sort_by(f32::total_cmp);
        let [first, last] = [METERED_FROM, METERED_TO].map(|share| share * levels.len() as f32);
        let metered = &levels[first as usize..last.ceil() as usize];
        let stops =
            metered.iter().map(|level| f64::from(level.log2())).sum::<f64>() / metered.len().max(1) as f64;
        FILM_GREY / stops.exp2() as f32
    }

    /// Scales absolute values by `exposure` and rolls them off into 0..1.
    pub(crate) fn exposed(&self, exposure: f32) -> Self {
        let shown = |&pixel: &Vec3| {
            let scaled = pixel.max(Vec3::ZERO) * exposure;
            if self.absolute { scaled / (1.0 + scaled) } else { pixel.clamp(Vec3::ZERO, Vec3::ONE) }
        };
        Self::new(self.size, self.pixels.iter().map(shown).collect(), false)
    }
}

fn format_of(path: &Path) -> Result<image::ImageFormat> {
    match image::ImageFormat::from_path(path) {
        Ok(format @ (image::ImageFormat::Png | image::ImageFormat::OpenExr)) => Ok(format),
        _ => Err(Error::file(path, "the name must end in .png or .exr")),
    }
}
