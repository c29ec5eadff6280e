//! Completes the link line where the system's shaderc lacks its own dependencies.

use std::path::Path;

/// Debian 12 ships `libshaderc` without glslang and SPIRV-Tools linked in. It is recognised by
/// `libOGLCompiler`, which later glslang releases no longer have.
const DEBIAN_12_LIBRARIES: &str = "-Wl,--whole-archive,-lSPIRV,--no-whole-archive,--start-group,\
    -lglslang,-lMachineIndependent,-lOSDependent,-lOGLCompiler,-lGenericCodeGen,\
    -lSPIRV-Tools-opt,-lSPIRV-Tools,--end-group,-lstdc++,-lm,-lc";

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-env-changed=SHADERC_LIB_DIR");
    println!("cargo::rerun-if-env-changed=VULKAN_SDK");
    let chosen_by_user =
        ["SHADERC_LIB_DIR", "VULKAN_SDK"].iter().any(|name| std::env::var_os(name).is_some());
    let arch = std::env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    let marker = format!("/usr/lib/{arch}-linux-gnu/libOGLCompiler.a");
    if !chosen_by_user && Path::new(&marker).exists() {
        println!("cargo::rustc-link-arg={DEBIAN_12_LIBRARIES}");
    }
}
