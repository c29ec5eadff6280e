//! The physical devices: what each offers, and whether that is enough.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::instance::Instance;
use crate::{Error, GpuOptions, Result};

/// What the renderer needs of Vulkan 1.3, as the extensions that give it to 1.2. RenderDoc lowers a device to
/// that version unless it can replay buffer addresses.
pub const EXTENSIONS_OF_1_3: [&CStr; 3] =
    [khr::dynamic_rendering::NAME, khr::synchronization2::NAME, ext::image_robustness::NAME];
/// The uses of formats that the passes need and Vulkan does not promise.
const FORMAT_USES: [(vk::Format, vk::FormatFeatureFlags, &str); 2] = [
    (vk::Format::D32_SFLOAT, vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT, "draw to 32-bit depth"),
    (vk::Format::R32G32B32A32_SFLOAT, vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND, "blend 32-bit colours"),
];

/// A Vulkan device, and whether conelight can use it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its place in the driver's list.
    pub index: usize,
    /// The name that its driver gives.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// The Vulkan version it supports.
    pub vulkan: String,
    /// The size of its largest memory heap.
    pub memory_bytes: u64,
    /// Why it cannot be used, if it cannot.
    pub problem: Option<String>,
}

/// Lists every Vulkan device on this machine.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    let instance = Instance::new(&GpuOptions::default())?;
    Ok(Adapter::all(&instance)?.into_iter().map(|adapter| adapter.info).collect())
}

#[derive(Clone)]
pub struct Adapter {
    pub handle: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub version: u32,
    pub limits: vk::PhysicalDeviceLimits,
    /// Of one image or buffer.
    pub max_resource_bytes: u64,
    pub features: vk::PhysicalDeviceFeatures,
    pub subgroup_size: u32,
    /// Changes whenever the driver cannot use another's compiled pipelines.
    pub pipeline_cache_id: String,
    /// One for graphics and compute with timestamps, and how many bits those have.
    pub queue: Option<(u32, u32)>,
    extensions: Vec<vk::ExtensionProperties>,
    /// For each of [`FORMAT_USES`].
    formats: [vk::FormatFeatureFlags; FORMAT_USES.len()],
    /// Only a portability subset can lack them.
    has_comparison_samplers: bool,
}

impl Adapter {
    pub fn all(instance: &Instance) -> Result<Vec<Self>> {
        let raw = instance.raw.lock();
        // SAFETY: The instance is alive.
        let handles = unsafe { raw.enumerate_physical_devices() }
            .map_err(|cause| Error::Device(format!("the Vulkan drivers found no device ({cause})")))?;
        handles.into_iter().enumerate().map(|(index, handle)| Self::query(&raw, index, handle)).collect()
    }

    /// The one that `wanted` names by its index or part of its name, or else the fastest kind.
    pub fn choose(instance: &Instance, wanted: Option<&str>) -> Result<Self> {
        let mut adapters = Self::all(instance)?;
        let names = Vec::from_iter(adapters.iter().map(|it| format!("{}: {}", it.info.index, it.info.name)));
        if let Some(wanted) = wanted {
            adapters.retain(|adapter| match wanted.parse::<usize>() {
                Ok(index) if index < names.len() => adapter.info.index == index,
                // A lone digit is an index, where a longer number may be part of a name such as RTX 4090.
                Ok(index) if index < 10 => false,
                _ => adapter.info.name.to_lowercase().contains(&wanted.to_lowercase()),
            });
        }
        let rank = |kind| {
            ["discrete", "integrated", "virtual", "other", "software"].iter().position(|&known| known == kind)
        };
        let best = adapters.into_iter().min_by_key(|it| (it.info.problem.is_some(), rank(it.info.kind)));
        let adapter = best.ok_or_else(|| match wanted {
            Some(wanted) => {
                Error::Device(format!("no device matches `{wanted}`; there are: {}", names.join("; ")))
            }
            None => Error::Device("there is no Vulkan device; install a Vulkan driver".into()),
        })?;
        match &adapter.info.problem {
            Some(problem) => Err(Error::Device(format!("{} cannot be used: {problem}", adapter.info.name))),
            None => Ok(adapter),
        }
    }

    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|offered| offered.extension_name_as_c_str() == Ok(extension))
    }

    /// Takes it to have no optional feature or extension.
    pub fn forget_options(&mut self) {
        (self.features, self.extensions) = Default::default();
    }

    pub fn queue_family(&self) -> u32 {
        self.queue.map_or(0, |(family, _)| family)
    }

    /// Of an image that is drawn to.
    pub fn max_target_side(&self) -> u32 {
        let limits = &self.limits;
        let framebuffer = limits.max_framebuffer_width.min(limits.max_framebuffer_height);
        limits
            .max_viewport_dimensions
            .into_iter()
            .fold(framebuffer.min(limits.max_image_dimension2_d), u32::min)
    }

    pub fn query(instance: &ash::Instance, index: usize, handle: vk::PhysicalDevice) -> Result<Self> {
        let mut of_1_1 = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut of_1_3 = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        // SAFETY: `handle` came from this instance, and is asked only what its version and extensions know.
        unsafe {
            let properties = instance.get_physical_device_properties(handle);
            let version = properties.api_version;
            if version >= vk::API_VERSION_1_2 {
                let chain = vk::PhysicalDeviceProperties2::default()
                    .push_next(&mut of_1_1)
                    .push_next(&mut driver)
                    .push_next(&mut subgroups);
                let mut chain =
                    if version >= vk::API_VERSION_1_3 { chain.push_next(&mut of_1_3) } else { chain };
                instance.get_physical_device_properties2(handle, &mut chain);
            }
            let families = instance.get_physical_device_queue_family_properties(handle);
            let is_enough = |family: &vk::QueueFamilyProperties| {
                family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
                    && family.timestamp_valid_bits > 0
            };
            let memory = instance.get_physical_device_memory_properties(handle);
            let mut adapter = Self {
                handle,
                info: DeviceInfo::new(index, &properties, &driver, &memory),
                version,
                limits: properties.limits,
                max_resource_bytes: of_1_1.max_memory_allocation_size.min(of_1_3.max_buffer_size),
                subgroup_size: subgroups.subgroup_size,
                pipeline_cache_id: format!(
                    "{:x}-{:x}-{:x}-{:x}",
                    properties.vendor_id,
                    properties.device_id,
                    properties.driver_version,
                    u128::from_le_bytes(properties.pipeline_cache_uuid)
                ),
                features: instance.get_physical_device_features(handle),
                queue: families
                    .iter()
                    .position(is_enough)
                    .map(|at| (at as u32, families[at].timestamp_valid_bits)),
                extensions: instance.enumerate_device_extension_properties(handle)?,
                formats: FORMAT_USES.map(|(format, ..)| {
                    instance.get_physical_device_format_properties(handle, format).optimal_tiling_features
                }),
                has_comparison_samplers: true,
            };
            if version >= vk::API_VERSION_1_2 && adapter.has(khr::portability_subset::NAME) {
                let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
                let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
                instance.get_physical_device_features2(handle, &mut chain);
                adapter.has_comparison_samplers = subset.mutable_comparison_samplers == vk::TRUE;
            }
            adapter.info.problem = adapter.problem();
            Ok(adapter)
        }
    }

    /// Sizes and counts that depend on the scene are held to the limits where they are made.
    fn problem(&self) -> Option<String> {
        let is_extended =
            self.version >= vk::API_VERSION_1_2 && EXTENSIONS_OF_1_3.iter().all(|name| self.has(name));
        if self.version < vk::API_VERSION_1_3 && !is_extended {
            return Some(format!("it has Vulkan {}, and 1.3 is needed", self.info.vulkan));
        }
        let needs = [
            (self.queue.is_some(), "run graphics and compute on one queue with timestamps"),
            (
                self.features.shader_storage_image_extended_formats == vk::TRUE,
                "store to extended image formats",
            ),
            (self.has_comparison_samplers, "bind samplers that compare depth"),
            (
                self.features.multi_draw_indirect & self.features.draw_indirect_first_instance == vk::TRUE,
                "draw lists of instances that a shader has written",
            ),
        ];
        let formats = FORMAT_USES.into_iter().zip(self.formats);
        let mut needs = needs
            .into_iter()
            .chain(formats.map(|((_, needed, what), offered)| (offered.contains(needed), what)));
        needs.find(|(is_met, _)| !is_met).map(|(_, what)| format!("it cannot {what}"))
    }
}

impl DeviceInfo {
    fn new(
        index: usize,
        properties: &vk::PhysicalDeviceProperties,
        driver: &vk::PhysicalDeviceDriverProperties<'_>,
        memory: &vk::PhysicalDeviceMemoryProperties,
    ) -> Self {
        let text =
            |text: std::result::Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        let version = properties.api_version;
        Self {
            index,
            name: text(properties.device_name_as_c_str()),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => "discrete",
                vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated",
                vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual",
                vk::PhysicalDeviceType::CPU => "software",
                _ => "other",
            },
            driver: format!(
                "{} {}",
                text(driver.driver_name_as_c_str()),
                text(driver.driver_info_as_c_str())
            ),
            vulkan: format!("{}.{}", vk::api_version_major(version), vk::api_version_minor(version)),
            memory_bytes: memory.memory_heaps_as_slice().iter().map(|heap| heap.size).max().unwrap_or(0),
            problem: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gpu;

    #[test]
    fn a_device_that_lacks_something_is_refused_for_that() {
        let gpu = Gpu::lavapipe(|_| ());
        let problem_with = |change: fn(&mut Adapter)| {
            let mut adapter = gpu.0.adapter.clone();
            change(&mut adapter);
            adapter.problem().unwrap_or_default()
        };
        assert_eq!(problem_with(|it| it.version = vk::API_VERSION_1_2), "");
        assert!(
            problem_with(|it| (it.version, it.extensions) = (vk::API_VERSION_1_2, vec![])).contains("1.3")
        );
        assert!(
            problem_with(|it| it.formats[1] = vk::FormatFeatureFlags::COLOR_ATTACHMENT).contains("blend")
        );
        assert!(problem_with(|it| it.features.multi_draw_indirect = vk::FALSE).contains("draw lists"));
        assert!(problem_with(|it| it.has_comparison_samplers = false).contains("compare depth"));
    }
}
