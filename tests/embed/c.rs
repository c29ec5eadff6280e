//! Programs in C and C++, against the shared and the static library.

use std::path::Path;
use std::process::Command;

/// What Debian 12's shaderc leaves for a program to link.
const STATIC_NEEDS: &str = "-lshaderc -Wl,--whole-archive -lSPIRV -lglslang -lMachineIndependent -lOSDependent -lOGLCompiler -lGenericCodeGen \
                            -lSPIRV-Tools-opt -lSPIRV-Tools -Wl,--no-whole-archive -lstdc++ -lm";

/// Builds and runs it under the validation layer, which prints what it finds. Returns all that it prints.
fn output_of(compiler: &str, source: &str, library: &str, flags: &str) -> String {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let (program, library) =
        (folder.path().join("program"), std::env::current_exe().unwrap().with_file_name(library));
    let mut build = Command::new(compiler);
    build
        .args(["-Wall", "-Wextra", "-Werror", "-Iinclude", source, "-o"])
        .args([&program, &library])
        .arg("-lvulkan");
    assert!(build.args(flags.split_whitespace()).current_dir(root).status().unwrap().success());
    let mut run = Command::new(program);
    run.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    run.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    let output = run.env("LD_LIBRARY_PATH", library.parent().unwrap()).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
fn the_furnace_in_c_has_its_exact_light_and_the_library_prints_nothing() {
    let printed = output_of("cc", "examples/furnace.c", "libconelight.a", STATIC_NEEDS);
    let light: f32 = printed.split(' ').next().unwrap().parse().expect(&printed);
    assert!((light / 200.0 - 1.0).abs() < 0.02 && printed.lines().count() == 1, "{printed}");
}

#[test]
fn a_wrong_argument_is_an_error_that_names_it() {
    let printed = output_of("c++", "tests/embed/misuse.cpp", "libconelight.so", "");
    let named = Vec::from_iter(printed.lines().map(|line| line.split(':').next().unwrap()));
    let expected = "world shading mesh mesh mesh.index_count mesh.positions texture material light.kind transform instance \
                    host.get_instance_proc_addr gi gi options.frames_in_flight options.settings options.struct_size";
    assert_eq!(named, Vec::from_iter(expected.split_whitespace()), "{printed}");
}
