//! `conelight compare`

use std::path::PathBuf;

use conelight::{Error, Picture, Result, StrayLight};

use crate::outputs::FileUses;
use crate::{Outcome, console, flags};

#[derive(clap::Args)]
pub struct Args {
    /// The image to judge: EXR, HDR, PNG or JPEG
    image: PathBuf,
    /// The truth to hold it to
    reference: PathBuf,
    /// Write a heat map of the error, white at 50%
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Write both images and the heat map side by side
    #[arg(long, value_name = "FILE")]
    sheet: Option<PathBuf>,
    /// Exit with 1 if the relative error is above this, such as 0.1 or 10%, or if a black reference gets any light
    #[arg(long, value_name = "X", value_parser = flags::share)]
    limit: Option<f32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    check_outputs(&args)?;
    let (image, truth) = (Picture::load(&args.image)?, Picture::load(&args.reference)?);
    let name_both = |cause| {
        Error::Input(format!("{} against {}: {cause}", args.image.display(), args.reference.display()))
    };
    let result = conelight::compare(&image, &truth).map_err(name_both)?;
    if args.json {
        console::print(serde_json::json!({
            "error": result.error,
            "energy_ratio": result.energy_ratio,
            "noise": result.noise,
            "error_beyond_noise": result.error_beyond_noise(),
            "flip": result.flip,
            "stray_light": result.stray_light,
        }));
    } else {
        console::print(format!("relative error  {:.2}%", 100.0 * result.error));
        if let Some((noise, rest)) = result.noise.zip(result.error_beyond_noise()) {
            console::print(format!(
                "noise           {:.2}%, which leaves about {:.2}%",
                100.0 * noise,
                100.0 * rest
            ));
        }
        console::print(format!("energy ratio    {:.4}", result.energy_ratio));
        console::print(format!("FLIP            {:.4}", result.flip));
        result.stray_light.inspect(|stray| console::print(format!("stray light     {}", describe(stray))));
    }
    for (path, picture) in [(&args.map, &result.map), (&args.sheet, &result.sheet)] {
        path.iter().try_for_each(|path| picture.save(path))?;
    }
    console::note(match (args.limit, result.stray_light) {
        (Some(_), Some(stray)) => {
            format!("the reference is black, so any stray light is over the limit: {}", describe(&stray))
        }
        (Some(limit), None) if result.error > limit => {
            format!("the error is over the limit of {:.2}%", 100.0 * limit)
        }
        _ => return Ok(Outcome::Done),
    });
    Ok(Outcome::OverLimit)
}

fn describe(StrayLight { mean, peak, pixel, .. }: &StrayLight) -> String {
    // Four digits, for a leak of starlight as for one of the sun.
    let [mean, peak] = [mean, peak].map(|level| {
        let decimals = (3.0 - level.max(f32::MIN_POSITIVE).log10().floor()) as usize;
        format!("{level:.decimals$}")
    });
    format!("mean {mean}, peak {peak} at column {} of row {}", pixel.x, pixel.y)
}

fn check_outputs(args: &Args) -> Result<()> {
    let mut uses = FileUses::default();
    uses.add_input(&args.image, "the image to judge");
    uses.add_input(&args.reference, "the reference image");
    for (path, flag) in [(&args.map, "--map"), (&args.sheet, "--sheet")] {
        let Some(path) = path else { continue };
        uses.add_output(path, flag)?;
        Picture::check_destination(path)?;
    }
    Ok(())
}
