//! Compiles GLSL, and reflects what a shader binds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::vk;
use glam::UVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use spirq::prelude::*;
use spirq::ty::ScalarType;

use crate::{Cache, Error, Result};

/// Bindings are numbered automatically. Fragment shaders start here, clear of their vertex shader's.
const FIRST_FRAGMENT_BINDING: u32 = 16;

/// Macros that select a variant of a shader.
pub type Defines = Vec<(&'static str, u32)>;

/// The file of declarations that Rust and GLSL share.
pub const SHARED_GLSL: &str = "shared.glsl";

/// All GLSL files, by their path under `shaders/`.
pub struct ShaderSources {
    files: BTreeMap<String, String>,
    cache: Cache,
    all_names: Arc<FxHashSet<String>>,
    names: Mutex<FxHashMap<&'static str, Arc<Names>>>,
}

/// The identifiers that stand in a pass's shaders and their includes, and those in any file.
pub(super) struct Names {
    pub own: FxHashSet<String>,
    pub all: Arc<FxHashSet<String>>,
}

fn identifiers<'a>(texts: impl Iterator<Item = &'a str>) -> FxHashSet<String> {
    let code = texts.flat_map(str::lines).filter_map(|line| line.split("//").next());
    let words =
        code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
    FxHashSet::from_iter(words).into_iter().map(String::from).collect()
}

impl ShaderSources {
    pub fn new(files: BTreeMap<String, String>, cache: Cache) -> Self {
        let all_names = Arc::new(identifiers(files.values().map(String::as_str)));
        Self { files, cache, all_names, names: Mutex::default() }
    }

    pub(super) fn cache(&self) -> &Cache {
        &self.cache
    }

    pub(super) fn names(&self, shader: &'static str) -> Arc<Names> {
        let find = || {
            let paths = ["comp", "vert", "frag"].map(|extension| format!("{shader}.{extension}"));
            let texts = paths.iter().flat_map(|path| self.with_includes(path)).map(|(_, text)| text);
            Arc::new(Names { own: identifiers(texts), all: self.all_names.clone() })
        };
        self.names.lock().unwrap_or_else(PoisonError::into_inner).entry(shader).or_insert_with(find).clone()
    }

    /// The path and the text of a file, and of all that it may include.
    fn with_includes<'a>(&'a self, path: &'a str) -> Vec<(&'a str, &'a str)> {
        let with_text = |path: &'a str| (path, self.files.get(path).map_or("", String::as_str));
        let mut files = vec![with_text(path)];
        for index in 0.. {
            let Some(&(_, text)) = files.get(index) else { break };
            for included in text
                .lines()
                .filter(|line| line.contains("#include"))
                .filter_map(|line| line.split('"').nth(1))
            {
                if files.iter().all(|(known, _)| *known != included) {
                    files.push(with_text(included));
                }
            }
        }
        files
    }

    /// Of all files.
    pub fn digest(&self) -> String {
        hash_files(self.files.iter().map(|(path, text)| (&**path, &**text))).to_string()
    }

    /// Changes whenever a file does, or one that it may include.
    pub(super) fn hash(&self, path: &str) -> blake3::Hash {
        hash_files(self.with_includes(path))
    }

    /// `declarations` are added to those that are shared.
    pub(super) fn load(&self, path: &str, defines: &Defines, declarations: &str) -> Result<Shader> {
        let variant = format!("{} {defines:?} {declarations}", self.hash(path));
        let key = format!("shaders/{}", blake3::hash(variant.as_bytes()));
        let spirv = match self.cache.get(&key) {
            Some(bytes) => bytemuck::pod_collect_to_vec(&bytes),
            None => {
                let spirv = self
                    .compile(path, defines, declarations)
                    .map_err(|cause| Error::Device(format!("shader {path}: {cause}")))?;
                self.cache.put(&key, bytemuck::cast_slice(&spirv));
                spirv
            }
        };
        Shader::reflect(spirv).map_err(|cause| Error::Device(format!("shader {path}: {cause}")))
    }

    fn compile(
        &self,
        path: &str,
        defines: &Defines,
        declarations: &str,
    ) -> std::result::Result<Vec<u32>, Box<dyn std::error::Error>> {
        use shaderc::{ResourceKind as Resource, ShaderKind};
        // Setting a compiler up costs more than compiling a shader, so all share one.
        static COMPILER: OnceLock<shaderc::Result<shaderc::Compiler>> = OnceLock::new();
        let compiler = COMPILER.get_or_init(shaderc::Compiler::new).as_ref().map_err(ToString::to_string)?;
        let source = |path: &str| self.files.get(path).cloned().ok_or(format!("{path} does not exist"));

        // There is no optimisation: drivers do their own, and it would strip the names that bindings go by.
        let mut options = shaderc::CompileOptions::new()?;
        options.set_target_env(shaderc::TargetEnv::Vulkan, shaderc::EnvVersion::Vulkan1_2 as u32);
        options.set_warnings_as_errors();
        options.set_auto_bind_uniforms(true);
        for resource in
            [Resource::Image, Resource::Sampler, Resource::Texture, Resource::Buffer, Resource::StorageBuffer]
        {
            options.set_binding_base_for_stage(ShaderKind::Fragment, resource, FIRST_FRAGMENT_BINDING);
        }
        for (name, value) in defines {
            options.add_macro_definition(name, Some(&value.to_string()));
        }
        options.set_include_callback(|name, _, _, _| {
            // Each file is wrapped in a guard, so that it can include what it needs without repeats.
            let guard = format!("INCLUDED_{}", name.replace(['/', '.'], "_"));
            let text = source(name)? + if name == SHARED_GLSL { declarations } else { "" };
            let content = format!("#ifndef {guard}\n#define {guard}\n#line 1\n{text}\n#endif\n");
            Ok(shaderc::ResolvedInclude { resolved_name: name.into(), content })
        });
        let kind = match path.rsplit('.').next() {
            Some("vert") => ShaderKind::Vertex,
            Some("frag") => ShaderKind::Fragment,
            _ => ShaderKind::Compute,
        };
        Ok(compiler
            .compile_into_spirv(&source(path)?, kind, path, "main", Some(&options))?
            .as_binary()
            .to_vec())
    }
}

fn hash_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for (path, text) in files {
        hasher.update(path.as_bytes()).update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
    }
    hasher.finalize()
}

/// A resource that a shader uses, under the name it has in the GLSL.
pub struct Binding {
    pub name: String,
    pub number: u32,
    pub kind: vk::DescriptorType,
    /// From the `readonly` and `writeonly` qualifiers. Barriers are derived from it.
    pub access: vk::AccessFlags2,
    pub stage: vk::ShaderStageFlags,
}

pub struct VertexInput {
    pub name: String,
    pub location: u32,
    pub format: vk::Format,
    pub stride: u32,
}

pub struct Shader {
    pub spirv: Vec<u32>,
    pub stage: vk::ShaderStageFlags,
    pub bindings: Vec<Binding>,
    pub inputs: Vec<VertexInput>,
    pub group_size: UVec3,
    pub has_push_constants: bool,
}

impl Shader {
    fn reflect(spirv: Vec<u32>) -> std::result::Result<Self, String> {
        let entries = ReflectConfig::new().spv(&spirv[..]).reflect().map_err(|cause| cause.to_string())?;
        let entry = entries.first().ok_or("it has no entry point")?;
        let stage = match entry.exec_model {
            ExecutionModel::Vertex => vk::ShaderStageFlags::VERTEX,
            ExecutionModel::Fragment => vk::ShaderStageFlags::FRAGMENT,
            _ => vk::ShaderStageFlags::COMPUTE,
        };
        let mut shader = Self {
            spirv,
            stage,
            bindings: Vec::new(),
            inputs: Vec::new(),
            group_size: UVec3::ONE,
            has_push_constants: false,
        };
        for mode in
            entry.exec_modes.iter().filter(|mode| mode.exec_mode == spirq::spirv::ExecutionMode::LocalSize)
        {
            for (axis, operand) in mode.operands.iter().enumerate() {
                let ConstantValue::U32(size) = operand.value else {
                    return Err("its group size is no number".into());
                };
                shader.group_size[axis] = size;
            }
        }
        for variable in &entry.vars {
            match variable {
                Variable::Descriptor { name, desc_bind, desc_ty, ty, .. } => {
                    // A block with no instance name goes by its first member.
                    let member = || ty.as_struct()?.members.first()?.name.clone();
                    let name = name
                        .clone()
                        .filter(|name| !name.is_empty())
                        .or_else(member)
                        .ok_or("a binding has no name")?;
                    let (kind, access) =
                        descriptor(desc_ty).ok_or(format!("{name} is of an unsupported kind"))?;
                    // glslang gives no number of its own to what only a constant's dead branch uses.
                    if let Some(twin) = shader.bindings.iter().find(|other| other.number == desc_bind.bind())
                    {
                        return Err(format!(
                            "{name} and {} share a binding; leave the unused one out with #if",
                            twin.name
                        ));
                    }
                    if stage == vk::ShaderStageFlags::FRAGMENT && desc_bind.bind() < FIRST_FRAGMENT_BINDING {
                        return Err(format!(
                            "{name} is never read, and so has no binding; leave it out with #if"
                        ));
                    }
                    shader.bindings.push(Binding { name, number: desc_bind.bind(), kind, access, stage });
                }
                Variable::Input { name, location, ty } if stage == vk::ShaderStageFlags::VERTEX => {
                    let (format, stride) = attribute(ty).ok_or("a vertex input is of an unsupported type")?;
                    let name = name.clone().unwrap_or_default();
                    shader.inputs.push(VertexInput { name, location: location.loc(), format, stride });
                }
                Variable::PushConstant { .. } => shader.has_push_constants = true,
                _ => {}
            }
        }
        Ok(shader)
    }
}

fn descriptor(kind: &DescriptorType) -> Option<(vk::DescriptorType, vk::AccessFlags2)> {
    use vk::{AccessFlags2 as Access, DescriptorType as Kind};
    let storage = |access: &AccessType| match access {
        AccessType::ReadOnly => Access::SHADER_STORAGE_READ,
        AccessType::WriteOnly | AccessType::ReadWrite => {
            Access::SHADER_STORAGE_READ | Access::SHADER_STORAGE_WRITE
        }
    };
    Some(match kind {
        DescriptorType::CombinedImageSampler() => (Kind::COMBINED_IMAGE_SAMPLER, Access::SHADER_SAMPLED_READ),
        DescriptorType::StorageImage(access) => (Kind::STORAGE_IMAGE, storage(access)),
        DescriptorType::UniformBuffer() => (Kind::UNIFORM_BUFFER, Access::UNIFORM_READ),
        DescriptorType::StorageBuffer(access) => (Kind::STORAGE_BUFFER, storage(access)),
        _ => return None,
    })
}

fn attribute(kind: &Type) -> Option<(vk::Format, u32)> {
    let Type::Vector(vector) = kind else { return None };
    let format = match (&vector.scalar_ty, vector.nscalar) {
        (ScalarType::Float { .. }, 2) => vk::Format::R32G32_SFLOAT,
        (ScalarType::Float { .. }, 3) => vk::Format::R32G32B32_SFLOAT,
        (ScalarType::Float { .. }, 4) => vk::Format::R32G32B32A32_SFLOAT,
        (ScalarType::Integer { is_signed: false, .. }, 4) => vk::Format::R32G32B32A32_UINT,
        _ => return None,
    };
    Some((format, 4 * vector.nscalar))
}
