//! Completes the link line where the system's shaderc lacks its own dependencies.

use std::path::Path;

/// Debian 12 ships `libshaderc` without these linked in. It is recognised by `libOGLCompiler`, which
/// later glslang releases no longer have. Its static form is taken, since our shared library could not lend them to it.
const DEBIAN_12_LIBRARIES: [&str; 9] = [
    "shaderc_combined",
    "SPIRV",
    "glslang",
    "MachineIndependent",
    "OSDependent",
    "OGLCompiler",
    "GenericCodeGen",
    "SPIRV-Tools-opt",
    "SPIRV-Tools",
];

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-changed=blender/conelight");
    println!("cargo::rerun-if-env-changed=SHADERC_LIB_DIR");
    println!("cargo::rerun-if-env-changed=VULKAN_SDK");
    let chosen_by_user =
        ["SHADERC_LIB_DIR", "VULKAN_SDK"].iter().any(|name| std::env::var_os(name).is_some());
    let folder = format!("/usr/lib/{}-linux-gnu", std::env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default());
    let has = |library: &str| Path::new(&folder).join(library).exists();
    if !chosen_by_user && has("libshaderc_combined.a") && has("libOGLCompiler.a") {
        // Libraries reach the programs that use this crate, which link arguments do not. Whole
        // archives need no order.
        for library in DEBIAN_12_LIBRARIES {
            println!("cargo::rustc-link-lib=static:-bundle,+whole-archive={library}");
        }
        println!("cargo::rustc-link-lib=stdc++");
    }
}
