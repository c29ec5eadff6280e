//! Declares a struct or constant once, for both Rust and GLSL.

use glam::{IVec2, IVec3, IVec4, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

/// A Rust type with a GLSL twin.
pub trait GlslType {
    const NAME: &'static str;
    /// Its alignment under the std140 rules.
    const ALIGN: usize;
    /// For an array, its length.
    const COUNT: Option<usize> = None;
}

macro_rules! glsl_types {
    ($($rust:ty = $name:literal, $align:literal;)*) => {
        $(impl GlslType for $rust {
            const NAME: &'static str = $name;
            const ALIGN: usize = $align;
        })*
    };
}

glsl_types! {
    f32 = "float", 4;
    u32 = "uint", 4;
    i32 = "int", 4;
    Vec2 = "vec2", 8;
    IVec2 = "ivec2", 8;
    UVec2 = "uvec2", 8;
    Vec3 = "vec3", 16;
    IVec3 = "ivec3", 16;
    Vec4 = "vec4", 16;
    IVec4 = "ivec4", 16;
    UVec4 = "uvec4", 16;
    Mat4 = "mat4", 16;
}

impl<T: GlslType, const N: usize> GlslType for [T; N] {
    const NAME: &'static str = T::NAME;
    const ALIGN: usize = {
        assert!(size_of::<T>().is_multiple_of(16), "std140 pads array elements to 16 bytes");
        16
    };
    const COUNT: Option<usize> = Some(N);
}

/// Defines a plain struct whose `glsl()` gives its GLSL declaration.
///
/// It fails to compile unless every member lies where std140 and std430 put it: `Pod` rules out
/// padding, and each offset must be a multiple of the member's GLSL alignment.
macro_rules! shader_struct {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        const _: () = {
            $(assert!(std::mem::offset_of!($name, $field) % <$type as $crate::gpu::GlslType>::ALIGN == 0);)*
            assert!(size_of::<$name>() % 16 == 0);
        };

        impl $crate::gpu::GlslType for $name {
            const NAME: &'static str = stringify!($name);
            const ALIGN: usize = 16;
        }

        impl $name {
            pub fn glsl() -> String {
                use $crate::gpu::GlslType;
                let members = [$((<$type>::NAME, stringify!($field), <$type>::COUNT)),*].map(|(kind, name, count)| {
                    format!("    {kind} {name}{};\n", count.map_or(String::new(), |count| format!("[{count}]")))
                });
                format!("struct {} {{\n{}}};\n", stringify!($name), members.concat())
            }
        }
    };
}

/// Defines `fn glsl() -> String`, which declares Rust constants and [`shader_struct!`]s in GLSL, after what the
/// `glsl` of some modules does.
macro_rules! shader_declarations {
    ($(mod $($module:ident),+;)? $(const $($constant:ident),+;)? $(struct $($type:ident),+;)?) => {
        pub fn glsl() -> String {
            [
                $($($module::glsl(),)+)?
                $($($crate::gpu::glsl_constant(stringify!($constant), $constant),)+)?
                $($($type::glsl(),)+)?
            ]
            .concat()
        }
    };
}

pub fn glsl_constant<T: GlslType + std::fmt::Debug>(name: &str, value: T) -> String {
    // A vector prints its type's name before its numbers.
    let numbers = format!("{value:?}");
    let numbers = numbers.split_once('(').map_or(&*numbers, |(_, list)| list.trim_end_matches(')'));
    format!("const {0} {name} = {0}({numbers});\n", T::NAME)
}

pub(crate) use {shader_declarations, shader_struct};
