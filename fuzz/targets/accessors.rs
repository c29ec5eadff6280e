//! Any layout of accessors over any buffer opens or is refused. The JSON around them is always sound.
#![no_main]

use conelight::Scene;

const ACCESSORS: usize = 8;
const FIELDS: usize = 10;

fn accessor(index: usize, &[component, kind, count, offset, flags, sparse, ..]: &[u8; FIELDS]) -> String {
    let component = [5126, 5120, 5121, 5122, 5123, 5125, 5124][usize::from(component) % 7];
    let kind = ["VEC3", "VEC2", "VEC4", "SCALAR", "MAT4", "MAT3"][usize::from(kind) % 6];
    let count = u64::from(count) << if flags & 1 == 0 { 0 } else { 28 };
    let view = if flags & 2 == 0 {
        format!(r#""bufferView":{index},"byteOffset":{offset},"#)
    } else {
        String::new()
    };
    let sparse = match sparse {
        0 => String::new(),
        _ => format!(
            r#""sparse":{{"count":{sparse},"indices":{{"bufferView":6,"componentType":5121}},"values":{{"bufferView":7}}}},"#
        ),
    };
    let normalized = flags & 4 != 0;
    format!(
        r#"{{{view}{sparse}"componentType":{component},"type":"{kind}","count":{count},"normalized":{normalized}}}"#
    )
}

fn view(&[.., offset, length, stride, _]: &[u8; FIELDS]) -> String {
    let stride = if stride == 0 { String::new() } else { format!(r#","byteStride":{stride}"#) };
    format!(r#"{{"buffer":0,"byteOffset":{offset},"byteLength":{}{stride}}}"#, 4 * u32::from(length))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((layout, buffer)) = bytes.split_at_checked(ACCESSORS * FIELDS) else { return };
    let layouts = layout.as_chunks::<FIELDS>().0;
    let accessors: Vec<_> =
        layouts.iter().enumerate().map(|(index, fields)| accessor(index, fields)).collect();
    let views: Vec<_> = layouts.iter().map(view).collect();
    let optional =
        [r#","NORMAL":1"#, r#","TEXCOORD_0":2"#, r#","JOINTS_0":4,"WEIGHTS_0":5"#, r#","COLOR_0":5"#];
    let attributes: String =
        (0..4).filter(|bit| layout[9] >> bit & 1 != 0).map(|bit| optional[bit]).collect();
    let optional = [r#","indices":3"#, r#","targets":[{"POSITION":1}]"#];
    let extras: String = (0..2).filter(|bit| layout[19] >> bit & 1 != 0).map(|bit| optional[bit]).collect();
    let animations = match layout[29] % 4 {
        0 => String::new(),
        path => format!(
            r#""animations":[{{"samplers":[{{"input":6,"output":7}}],"channels":[{{"sampler":0,"target":{{"node":0,"path":"{}"}}}}]}}],"#,
            ["weights", "rotation", "scale"][usize::from(path) - 1]
        ),
    };
    let json = format!(
        r#"{{"asset":{{"version":"2.0"}},"buffers":[{{"uri":"data.bin","byteLength":{}}}],{animations}
        "bufferViews":[{}],"accessors":[{}],"skins":[{{"joints":[0]}}],"nodes":[{{"mesh":0{}}}],
        "meshes":[{{"primitives":[{{"mode":{},"attributes":{{"POSITION":0{attributes}}}{extras}}}]}}]}}"#,
        buffer.len(),
        views.join(","),
        accessors.join(","),
        if layout[9] & 4 == 0 { "" } else { r#","skin":0"# },
        4 + layout[39] % 3,
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data.bin"), buffer).unwrap();
    std::fs::write(folder.path().join("model.gltf"), json).unwrap();
    if let Ok(scene) = Scene::open(folder.path().join("model.gltf")) {
        let _ = (scene.info(), scene.frozen_at(0.5));
    }
});
