//! HDR and EXR files as other programs write them give the same picture, and the same sky.

use conelight::glam::{Vec3, vec3};
use conelight::{Picture, Scene, compare};
use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, Image, ImageAttributes, IntegerBounds, Layer,
    LayerAttributes, Vec2, WritableImage, f16,
};

use crate::model::encode;
use crate::{Folder, assert_near};

const WIDTH: usize = 8;
const HEIGHT: usize = 4;

/// No two pixels are alike, and RGBE and 16-bit floats hold each exactly.
fn color(x: usize, y: usize) -> Vec3 {
    vec3(2.0 + x as f32, 3.0 + y as f32, 130.0) / 4.0
}

fn pixels(pixel: impl Fn(usize, usize) -> Vec3) -> Vec<Vec3> {
    (0..WIDTH * HEIGHT).map(|at| pixel(at % WIDTH, at / WIDTH)).collect()
}

/// `place` gives the column and the row of each pixel of the file.
fn hdr(header: &str, place: impl Fn(usize) -> (usize, usize)) -> Vec<u8> {
    let rgbe = |at| {
        let (x, y) = place(at);
        (color(x, y) * 4.0).extend(128.0 + 8.0 - 2.0).as_u8vec4().to_array()
    };
    header.bytes().chain((0..WIDTH * HEIGHT).flat_map(rgbe)).collect()
}

fn in_rows(at: usize) -> (usize, usize) {
    (at % WIDTH, at / WIDTH)
}

type Part = Layer<AnyChannels<FlatSamples>>;

/// Each channel holds one component of [`color`], or for 3 and more that number.
fn part(channels: &[(&str, usize)]) -> Part {
    let channel = |&(name, component): &(&str, usize)| {
        let pixels = pixels(color).into_iter();
        let samples =
            pixels.map(|pixel| pixel.to_array().get(component).copied().unwrap_or(component as f32));
        AnyChannel::new(name, FlatSamples::F32(samples.collect()))
    };
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    Layer::new((WIDTH, HEIGHT), LayerAttributes::default(), Encoding::SMALL_LOSSLESS, channels)
}

fn exr(mut parts: Vec<Part>) -> Vec<u8> {
    for (index, part) in parts.iter_mut().enumerate() {
        part.attributes.layer_name = Some(format!("part {index}").as_str().into());
    }
    let attributes = ImageAttributes::new(IntegerBounds::from_dimensions((WIDTH, HEIGHT)));
    let mut bytes = std::io::Cursor::new(Vec::new());
    Image::from_layers(attributes, parts).write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

fn rgb(layer: &str, components: [usize; 3]) -> Vec<(String, usize)> {
    ["R", "G", "B"].map(|name| format!("{layer}{name}")).into_iter().zip(components).collect()
}

/// One part, whose layer `picture` holds [`color`] and whose `others` do not.
fn layered(picture: &str, others: &[&str]) -> Part {
    let others = others.iter().flat_map(|other| rgb(other, [7; 3]));
    let channels = Vec::from_iter(rgb(picture, [0, 1, 2]).into_iter().chain(others));
    part(&Vec::from_iter(channels.iter().map(|(name, component)| (name.as_str(), *component))))
}

fn sky(folder: &Folder, map: &str) -> Scene {
    folder.open("scene.toml", format!("version = 1\nsky.map = '{map}'"))
}

/// The file must give these pixels as a picture, and as a sky the light of a plain EXR of them.
#[track_caller]
fn assert_holds(name: &str, file: Vec<u8>, expected: Vec<Vec3>) {
    let folder = Folder::new();
    let plain =
        image::Rgb32FImage::from_vec(WIDTH as u32, HEIGHT as u32, bytemuck::cast_slice(&expected).into());
    let truth = Picture::load(folder.write("plain.exr", encode(plain.unwrap(), image::ImageFormat::OpenExr)));
    let picture = Picture::load(folder.write(name, file)).unwrap();
    assert_eq!(picture.pixels(), expected, "{name}");
    let scores = compare(&picture, &truth.unwrap()).unwrap();
    assert_eq!((scores.error, scores.flip), (0.0, 0.0), "{name}");
    assert_eq!(sky(&folder, name).info().sky, sky(&folder, "plain.exr").info().sky, "{name}");
}

#[test]
fn an_hdr_is_linear_under_any_program_name_and_line_ends() {
    for header in [
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 8\n",
        "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 8\n",
        "#?RGBE\r\n# made by hand\r\nGAMMA=1\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n-Y 4 +X 8\r\n",
        "#?RADIANCE\nEXPOSURE=0\n\n-Y 4 +X 8\n",
    ] {
        assert_holds("sky.hdr", hdr(header, in_rows), pixels(color));
    }
}

#[test]
fn an_hdr_stands_upright_in_all_eight_orientations() {
    let in_columns = |at| (at / HEIGHT, at % HEIGHT);
    for (x_sign, y_sign) in [('+', '-'), ('+', '+'), ('-', '-'), ('-', '+')] {
        let flip = |(x, y)| {
            (if x_sign == '-' { WIDTH - 1 - x } else { x }, if y_sign == '+' { HEIGHT - 1 - y } else { y })
        };
        let rows = hdr(&format!("#?RADIANCE\n\n{y_sign}Y 4 {x_sign}X 8\n"), |at| flip(in_rows(at)));
        let columns = hdr(&format!("#?RADIANCE\n\n{x_sign}X 8 {y_sign}Y 4\n"), |at| flip(in_columns(at)));
        assert_holds("rows.hdr", rows, pixels(color));
        assert_holds("columns.hdr", columns, pixels(color));
    }
}

#[test]
fn the_exposure_that_an_hdr_was_given_is_undone() {
    let file = hdr("#?RADIANCE\nEXPOSURE=2\nCOLORCORR=1 0.5 2\nEXPOSURE= 4.0e+00\n\n-Y 4 +X 8\n", in_rows);
    assert_holds("sky.hdr", file, pixels(|x, y| color(x, y) / vec3(8.0, 4.0, 16.0)));
}

#[test]
fn an_exr_with_only_luminance_is_grey() {
    for channels in [&[("Y", 0)][..], &[("Y", 0), ("A", 3), ("Z", 9)], &[("Sky.Y", 0)]] {
        assert_holds("grey.exr", exr(vec![part(channels)]), pixels(|x, y| Vec3::splat(color(x, y).x)));
    }
}

#[test]
fn of_a_multilayer_exr_the_combined_picture_is_read() {
    let normals = || part(&[("ViewLayer.Normal.X", 5), ("ViewLayer.Normal.Y", 5), ("ViewLayer.Normal.Z", 5)]);
    let pass = || part(&[("R", 4), ("G", 4), ("B", 4)]);
    for parts in [
        vec![layered("ViewLayer.Combined.", &[])],
        vec![layered("ViewLayer.Combined.", &["ViewLayer.AO.", "ViewLayer.DiffCol."])],
        vec![layered("Composite.Combined.", &["Back.Combined.", "ViewLayer.Combined."])],
        vec![layered("", &["Beauty."])],
        vec![normals(), layered("Environment.", &[])],
        vec![layered("", &[]), pass()],
        vec![part(&[("sky.red", 0), ("sky.green", 1), ("sky.blue", 2), ("mask.Y", 3)])],
    ] {
        assert_holds("layers.exr", exr(parts), pixels(color));
    }
}

#[test]
fn an_exr_may_have_tiles_of_halves_and_a_data_window_of_its_own() {
    let mut moved = layered("", &[]);
    for channel in &mut moved.channel_data.list {
        channel.sample_data =
            FlatSamples::F16(channel.sample_data.values_as_f32().map(f16::from_f32).collect());
    }
    moved.encoding.blocks = exr::image::Blocks::Tiles(Vec2(3, 3));
    moved.attributes.layer_position = Vec2(2, -1);
    let expected = pixels(|x, y| if x >= 2 && y < HEIGHT - 1 { color(x - 2, y + 1) } else { Vec3::ZERO });
    assert_holds("moved.exr", exr(vec![moved]), expected);
}

#[test]
fn a_dwa_block_is_read_unless_it_claims_a_huge_size() {
    let flat = |name| AnyChannel::new(name, FlatSamples::F16(vec![f16::ONE; 64 * 32]));
    let encoding =
        Encoding { compression: exr::compression::Compression::DWAA(None), ..Encoding::SMALL_LOSSLESS };
    let channels = AnyChannels::sort(["R", "G", "B"].map(flat).into_iter().collect());
    let mut file = std::io::Cursor::new(Vec::new());
    let layer = Layer::new((64, 32), LayerAttributes::default(), encoding, channels);
    Image::from_layer(layer).write().to_buffered(&mut file).unwrap();
    let (folder, mut file) = (Folder::new(), file.into_inner());
    assert_near(Picture::load(folder.write("good.exr", &file)).unwrap().mean(), [1.0; 3]);

    // The table of offsets has one entry, which points just past itself. A row and a length precede the counters.
    let table = (0..file.len()).find(|&at| file[at..].starts_with(&(at as u64 + 8).to_le_bytes())).unwrap();
    let ac_count = table + 16 + 8 * 8;
    file[ac_count + 6] = 1;
    let refusal = Picture::load(folder.write("bad.exr", file)).unwrap_err().to_string();
    assert!(refusal.contains("it is damaged") && refusal.contains("size in a DWA block"), "{refusal}");
}

#[test]
fn a_png_is_still_srgb() {
    let folder = Folder::new();
    let file = encode(image::RgbImage::from_pixel(8, 4, [188; 3].into()), image::ImageFormat::Png);
    assert_near(Picture::load(folder.write("grey.png", file)).unwrap().mean(), [0.5; 3]);
    assert_near(sky(&folder, "grey.png").info().sky, [0.5; 3]);
}

#[test]
fn what_cannot_be_read_is_refused_for_its_own_cause() {
    let folder = Folder::new();
    let cut = |file: Vec<u8>| file[..file.len() - 20].to_vec();
    let jpeg =
        encode(image::RgbImage::from_fn(64, 32, |x, y| [(x * y) as u8; 3].into()), image::ImageFormat::Jpeg);
    for (file, cause) in [
        (
            exr(vec![layered("Day.Combined.", &["Night.Combined."])]),
            "layers `Day.Combined`, `Night.Combined` could",
        ),
        (
            exr(vec![part(&[("X", 0), ("Y", 1), ("Z", 2)])]),
            "no channels R, G and B, nor a grey Y, but `X`, `Y`, `Z`",
        ),
        (exr(vec![part(&[("Y", 0), ("RY", 1), ("BY", 2)])]), "no channels R, G and B"),
        (cut(exr(vec![layered("", &[])])), "it is damaged"),
        (hdr("#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 4 +X 8\n", in_rows), "FORMAT is not 32-bit_rle_rgbe"),
        (hdr("#?RADIANCE\n\n-Y 4 +Y 8\n", in_rows), "`-Y 4 +Y 8` is not a resolution"),
        (cut(hdr("#?RGBE\n\n+Y 4 +X 8\n", in_rows)), "it is damaged"),
        ("#?RGBE\nFORMAT=32".into(), "its header has no end"),
        ("#?RGBE\n\n-Y 0 +X 0\n".into(), "it is 0x0, but each side"),
        ("#?RGBE\n\n-Y 30000 +X 60000\n".into(), "it is 60000x30000, but the limit"),
        (cut(jpeg), "it is cut off"),
        ("GIF89a".into(), "it is not HDR, EXR"),
    ] {
        let refusal = Picture::load(folder.write("bad.image", file)).unwrap_err().to_string();
        assert!(refusal.contains("bad.image: ") && refusal.contains(cause), "{refusal}");
        folder.assert_refused("scene.toml", "version = 1\nsky.map = 'bad.image'", cause);
    }
}
