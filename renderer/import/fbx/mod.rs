//! Imports FBX, binary or ASCII, through ufbx. Errors give the cause; the caller adds the file.

mod animation;
mod convert;
mod deform;
mod light;
mod material;
mod mesh;
mod node;
mod texture;

use std::path::Path;

use ufbx::{AllocatorOpts, CoordinateAxis, ErrorType, Exporter};

use super::examples::Examples;
use super::gltf::Playing;
use super::limits::{self, MAX_FBX_MEMORY_BYTES, MAX_MODEL_BYTES, MAX_NODE_DEPTH};
use super::source_files::Files;
use super::{Result, input};
use crate::scene::{SceneBuilder, Shading};
use texture::Images;

/// Each node of the file keeps its index in the draft.
pub fn load(path: &Path, shading: Shading, playing: Playing, files: &Files) -> Result<SceneBuilder> {
    let file = parse(&input::read(path, MAX_MODEL_BYTES)?)?;
    limits::PARTS.check(file.nodes.count.max(file.materials.count))?;
    let mut scene = SceneBuilder::default();
    scene.shading(shading);
    warn_of_what_is_left_out(&file, &mut scene);

    node::add_tree(&file, &mut scene.draft)?;
    let weights = animation::add_all(&file, playing, &mut scene.draft)?;
    let shown = node::shown(&file);
    node::add_cameras(&file, &mut scene)?;
    light::add_all(&file, &shown, &mut scene)?;
    let parts = mesh::list_parts(&shown, &mut scene)?;
    let materials = material::add_all(
        &file,
        parts.iter().map(|part| part.material),
        Images::new(path, files),
        &mut scene,
    )?;
    mesh::add_all(&parts, &materials, &weights, &mut scene.draft)?;
    Ok(scene)
}

/// The root node turns the file's axes and unit into ours. No other file is opened.
fn parse(bytes: &[u8]) -> Result<ufbx::SceneRoot> {
    /// Binary FBX names itself at once, and text within its opening comments or in the section after them.
    const HEAD_BYTES: usize = 4096;
    if !bytes[..bytes.len().min(HEAD_BYTES)].windows(3).any(|word| word == b"FBX") {
        return Err("it is not an FBX file".into());
    }
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: limited_allocator(),
        result_allocator: limited_allocator(),
        node_depth_limit: MAX_NODE_DEPTH,
        target_axes: ufbx::CoordinateAxes {
            right: CoordinateAxis::PositiveX,
            up: CoordinateAxis::PositiveY,
            front: CoordinateAxis::PositiveZ,
        },
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::TransformRoot,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        // Maya gives an index of -1 to a corner that has no texture coordinates.
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..Default::default()
    };
    let file = ufbx::load_memory(bytes, options).map_err(|error| cause_of(&error))?;
    if file.metadata.ascii && is_cut_off(bytes, &file) {
        return Err("it is cut off".into());
    }
    match file.settings.unit_meters {
        unit_m if unit_m.is_normal() && unit_m > 0.0 => Ok(file),
        unit_m => Err(format!("its unit cannot be {unit_m} m")),
    }
}

/// ufbx takes the end of text for the end of every open section. What puts meshes on nodes comes after them all.
fn is_cut_off(text: &[u8], file: &ufbx::Scene) -> bool {
    let mut lines = text.rsplit(|byte| b"\r\n\0".contains(byte)).map(<[u8]>::trim_ascii);
    let last = lines.find(|line| !line.is_empty() && !line.starts_with(b";"));
    !last.is_some_and(|line| line.contains(&b'}'))
        || !file.meshes.is_empty() && file.meshes.iter().all(|mesh| mesh.element.instances.is_empty())
}

fn limited_allocator() -> AllocatorOpts {
    AllocatorOpts {
        memory_limit: MAX_FBX_MEMORY_BYTES.try_into().unwrap_or(usize::MAX),
        ..Default::default()
    }
}

fn cause_of(error: &ufbx::Error) -> String {
    match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile => "it is cut off".into(),
        ErrorType::UnsupportedVersion => "its version of FBX is not read; export it as FBX 7".into(),
        ErrorType::NodeDepthLimit => format!("its nodes are over {MAX_NODE_DEPTH} deep, which is the limit"),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            format!("it unpacks to more than memory holds; the limit is {} MiB", MAX_FBX_MEMORY_BYTES >> 20)
        }
        ErrorType::Unknown | ErrorType::UnrecognizedFileFormat => "it is damaged or cut off".into(),
        _ => format!("it is damaged: {}", error.description.to_lowercase()),
    }
}

fn is_from_blender(file: &ufbx::Scene) -> bool {
    matches!(file.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii)
}

/// A property that the element states itself, and does not take from the file's template. Blender leaves out
/// what equals its own defaults, but may write the template of cameras under the name of that of lights.
fn stated(element: &ufbx::Element, name: &str) -> Option<ufbx::Vec4> {
    element.props.props.iter().find(|prop| prop.name == name).map(|prop| prop.value_vec4)
}

fn warn_of_what_is_left_out(file: &ufbx::Scene, scene: &mut SceneBuilder) {
    use ufbx::WarningType::{BadBase64Content, MissingGeometryData, TruncatedArray};
    let kinds = [
        ("NURBS and curves", file.nurbs_surfaces.count + file.nurbs_curves.count + file.line_curves.count),
        ("geometry caches", file.cache_deformers.count),
        ("constraints", file.constraints.count),
    ];
    for (kind, _) in kinds.into_iter().filter(|(_, count)| *count > 0) {
        scene.warn(format!("{kind} are left out"));
    }
    let mut incomplete = Examples::default();
    for warning in &file.metadata.warnings {
        if matches!(warning.type_, TruncatedArray | MissingGeometryData | BadBase64Content) {
            incomplete
                .add(file.elements.get(warning.element_id as usize).map_or("", |element| &element.name));
        }
    }
    if let Some(list) = incomplete.list() {
        scene.warn(format!("the file lacks some of the data of {list}"));
    }
}
