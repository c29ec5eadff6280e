//! What a pass gives its shaders, by the names that they have in the GLSL.

use bytemuck::Pod;

use super::device::Sampler;
use super::pipeline::PUSH_CONSTANT_BYTES;
use super::resource::{Buffer, Image};

/// Lists all that a pass binds. An item is `name = value`, a variable of that name, or `..group` for a [`BindGroup`].
///
/// The pass fails, with its name, if its shaders need something that is not listed, if a name is listed twice,
/// or if they have no use for an item. Of a group they need only use a part. `bind!(@ all ...)` adds to a list.
macro_rules! bind {
    (@ $all:ident) => {};
    (@ $all:ident ..$group:expr $(, $($rest:tt)*)?) => {
        $all.add_group(stringify!($group), &$group);
        $crate::gpu::bind!(@ $all $($($rest)*)?);
    };
    (@ $all:ident $name:ident = $value:expr $(, $($rest:tt)*)?) => {
        $all.add(stringify!($name), &$value);
        $crate::gpu::bind!(@ $all $($($rest)*)?);
    };
    (@ $all:ident $name:ident $(, $($rest:tt)*)?) => {
        $crate::gpu::bind!(@ $all $name = $name $(, $($rest)*)?);
    };
    ($($items:tt)+) => {{
        let mut all = $crate::gpu::Bindings::with_room();
        $crate::gpu::bind!(@ all $($items)+);
        all
    }};
}

/// Implements [`BindGroup`] with the items of [`bind!`], as in `bind_group!(Sky, |sky| cube = sky.cube)`.
macro_rules! bind_group {
    ($type:ty, |$this:ident| $($items:tt)+) => {
        impl $crate::gpu::BindGroup for $type {
            fn add_to(&self, all: &mut $crate::gpu::Bindings) {
                let $this = self;
                $crate::gpu::bind!(@ all $($items)+);
            }
        }
    };
}

pub(crate) use {bind, bind_group};

/// Resources and macros that belong together, such as a G-buffer. Most have a GLSL include that declares them.
pub trait BindGroup {
    fn add_to(&self, all: &mut Bindings);
}

/// What [`bind!`] makes.
pub struct Bindings(pub(super) Vec<Item>);

pub(super) struct Item {
    pub name: &'static str,
    pub value: Value,
    /// As the pass has written it.
    pub group: Option<&'static str>,
}

#[derive(Clone)]
pub enum Value {
    Image(Image, Sampler),
    /// A uniform buffer, a storage buffer or a vertex attribute.
    Buffer(Buffer),
    /// Each value makes a variant of the shader, so it must not change from frame to frame.
    Macro(u32),
    Push(Vec<u8>),
    Glsl(fn() -> String),
}

/// An image with a filter. A plain [`Image`] is loaded, stored or fetched from.
#[derive(Clone)]
pub struct Sampled(pub Image, pub Sampler);

/// Push constants. Their name is free.
pub struct Push<T>(pub T);

/// Declarations that only this pass needs, which follow those of `shared.glsl`. Their name is free.
pub struct Glsl(pub fn() -> String);

/// What an item may be. An `Option` that is `None` binds nothing.
pub trait Bindable {
    fn value(&self) -> Option<Value>;
}

macro_rules! bindable {
    ($($type:ty => |$this:ident| $value:expr;)*) => {
        $(impl Bindable for $type {
            fn value(&self) -> Option<Value> {
                let $this = self;
                Some($value)
            }
        })*
    };
}

bindable! {
    Image => |image| Value::Image(image.clone(), Sampler::Nearest);
    Sampled => |sampled| Value::Image(sampled.0.clone(), sampled.1);
    Buffer => |buffer| Value::Buffer(buffer.clone());
    bool => |is_set| Value::Macro((*is_set).into());
    u32 => |number| Value::Macro(*number);
    Glsl => |glsl| Value::Glsl(glsl.0);
}

impl<T: Pod> Bindable for Push<T> {
    fn value(&self) -> Option<Value> {
        const { assert!(size_of::<T>() <= PUSH_CONSTANT_BYTES as usize) };
        Some(Value::Push(bytemuck::bytes_of(&self.0).to_vec()))
    }
}

impl<T: Bindable> Bindable for &T {
    fn value(&self) -> Option<Value> {
        T::value(self)
    }
}

impl<T: Bindable> Bindable for Option<T> {
    fn value(&self) -> Option<Value> {
        self.as_ref()?.value()
    }
}

impl<T: BindGroup + ?Sized> BindGroup for &T {
    fn add_to(&self, all: &mut Bindings) {
        T::add_to(self, all);
    }
}

impl<T: BindGroup> BindGroup for Option<T> {
    fn add_to(&self, all: &mut Bindings) {
        self.iter().for_each(|group| group.add_to(all));
    }
}

impl Bindings {
    /// For the items of most passes.
    pub fn with_room() -> Self {
        Self(Vec::with_capacity(48))
    }

    pub fn add(&mut self, name: &'static str, value: &impl Bindable) {
        self.0.extend(value.value().map(|value| Item { name, value, group: None }));
    }

    pub fn add_group(&mut self, name: &'static str, group: &impl BindGroup) {
        let first = self.0.len();
        group.add_to(self);
        self.0[first..].iter_mut().for_each(|item| item.group = Some(name));
    }
}
