//! `conelight addon`

use std::io::{Cursor, Write};
use std::path::PathBuf;

use conelight::{Blender, Error, Result, write_atomically};
use zip::ZipWriter;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// The .zip to write
    #[arg(short = 'o', long = "out", value_name = "FILE", default_value = "conelight-addon.zip")]
    file: PathBuf,
}

pub fn run(Args { file }: Args) -> Result<Outcome> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
        return Err(Error::file(file, "Blender installs an add-on from a file that ends in .zip"));
    }
    file.parent().map_or(Ok(()), crate::outputs::make_folder)?;
    write_atomically(&file, &package().map_err(|cause| Error::file(&file, cause))?)?;
    console::print(file.display().to_string());
    console::note("Drag it into Blender 4.2 or later. Its button is in the 3D viewport's sidebar.");
    Ok(Outcome::Done)
}

fn package() -> ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in Blender::addon_files() {
        zip.start_file_from_path(path, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    // So that the add-on finds this program with no setting.
    if let Some(program) = std::env::current_exe().ok().as_deref().and_then(|path| path.to_str()) {
        zip.start_file("program.txt", SimpleFileOptions::default())?;
        zip.write_all(program.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
