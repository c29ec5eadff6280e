//! `conelight devices`

use conelight::{DeviceInfo, Error, Result};

use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let devices = conelight::devices()?;
    if args.json {
        console::print_json(&devices);
    } else {
        for DeviceInfo { index, name, kind, driver, vulkan, memory_bytes, problem, .. } in &devices {
            let memory_gib = *memory_bytes as f64 / f64::from(1 << 30);
            console::print(format!(
                "{index}: {name}\n   {kind}, {memory_gib:.1} GiB, Vulkan {vulkan}, {driver}"
            ));
            problem.iter().for_each(|problem| console::print(format!("   cannot be used: {problem}")));
        }
    }
    match devices.iter().any(|device| device.problem.is_none()) {
        true => Ok(Outcome::Done),
        false => Err(Error::Device("there is no usable Vulkan device".into())),
    }
}
