//! The Vulkan instance, its validation messages, and the list of devices.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::{ext, khr, vk};

use crate::{Error, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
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
    Ok(Instance::new(false)?.adapters()?.into_iter().map(|adapter| adapter.info).collect())
}

pub struct Adapter {
    pub handle: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: vk::PhysicalDeviceFeatures,
    pub queue_family: u32,
    pub can_present: bool,
}

pub struct Instance {
    pub entry: ash::Entry,
    pub raw: ash::Instance,
    pub has_debug_utils: bool,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, because the messenger holds its address.
    messages: Box<Mutex<Vec<String>>>,
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self> {
        // SAFETY: Loading the system's Vulkan loader runs only its own initialisers.
        let entry = unsafe { ash::Entry::load() }.map_err(|cause| {
            Error::Device(format!("cannot load Vulkan; install a Vulkan driver ({cause})"))
        })?;
        // SAFETY: Both queries take no handles.
        let (layers, offered) = unsafe {
            (
                entry.enumerate_instance_layer_properties()?,
                entry.enumerate_instance_extension_properties(None)?,
            )
        };
        if validate && !layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER)) {
            return Err(Error::Device(
                "validation needs the Khronos validation layer, which is not installed".into(),
            ));
        }
        let is_offered =
            |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let wanted = [
            ext::debug_utils::NAME,
            khr::surface::NAME,
            khr::xlib_surface::NAME,
            khr::xcb_surface::NAME,
            khr::wayland_surface::NAME,
            khr::win32_surface::NAME,
            ext::metal_surface::NAME,
        ];
        // Mesa's device-selection layer complains on standard error if Wayland is asked for and absent.
        let has_wayland =
            ["WAYLAND_DISPLAY", "WAYLAND_SOCKET"].iter().any(|name| std::env::var_os(name).is_some());
        let is_usable =
            |name: &&CStr| is_offered(name) && (has_wayland || *name != khr::wayland_surface::NAME);
        let mut extensions: Vec<_> = wanted.into_iter().filter(is_usable).map(CStr::as_ptr).collect();
        let application =
            vk::ApplicationInfo::default().application_name(c"conelight").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);

        let layer_names = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validate {
            extensions.push(ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layer_names).push_next(&mut features);
        }
        // SAFETY: Everything that `info` points to lives until the call returns.
        let raw = unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
            .map_err(|cause| Error::Device(format!("no Vulkan driver can be used; install one ({cause})")))?;

        let has_debug_utils = is_offered(ext::debug_utils::NAME);
        let mut instance = Self { entry, raw, has_debug_utils, messenger: None, messages: Box::default() };
        if validate {
            instance.listen()?;
        }
        Ok(instance)
    }

    fn listen(&mut self) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let loader = ext::debug_utils::Instance::new(&self.entry, &self.raw);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(collect))
            .user_data(std::ptr::from_ref(&*self.messages).cast_mut().cast());
        // SAFETY: `messages` stays at its address until `drop` has destroyed the messenger.
        let messenger = unsafe { loader.create_debug_utils_messenger(&info, None) }?;
        self.messenger = Some((loader, messenger));
        Ok(())
    }

    pub fn take_messages(&self) -> Vec<String> {
        self.messages.lock().map(|mut messages| std::mem::take(&mut *messages)).unwrap_or_default()
    }

    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        // SAFETY: The instance is alive.
        let handles = unsafe { self.raw.enumerate_physical_devices() }
            .map_err(|cause| Error::Device(format!("the Vulkan drivers found no device ({cause})")))?;
        handles.into_iter().enumerate().map(|(index, handle)| self.describe(index, handle)).collect()
    }

    fn describe(&self, index: usize, handle: vk::PhysicalDevice) -> Result<Adapter> {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        // SAFETY: `handle` came from this instance, and driver properties are asked only of Vulkan 1.2.
        let (properties, features, memory, families, extensions) = unsafe {
            let properties = self.raw.get_physical_device_properties(handle);
            if properties.api_version >= vk::API_VERSION_1_2 {
                let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
                self.raw.get_physical_device_properties2(handle, &mut chain);
            }
            (
                properties,
                self.raw.get_physical_device_features(handle),
                self.raw.get_physical_device_memory_properties(handle),
                self.raw.get_physical_device_queue_family_properties(handle),
                self.raw.enumerate_device_extension_properties(handle)?,
            )
        };
        let queue_family = families.iter().position(|family| {
            family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
                && family.timestamp_valid_bits > 0
        });
        let version = properties.api_version;
        let vulkan = format!("{}.{}", vk::api_version_major(version), vk::api_version_minor(version));
        let problem = if version < vk::API_VERSION_1_3 {
            Some(format!("it has Vulkan {vulkan}, and 1.3 is needed"))
        } else if queue_family.is_none() {
            Some("it has no queue for graphics and compute with timestamps".into())
        } else if features.shader_storage_image_extended_formats == vk::FALSE {
            Some("it lacks the extended storage image formats".into())
        } else {
            let lacking = FORMAT_USES.into_iter().find(|&(format, usage, _)| {
                // SAFETY: `handle` came from this instance.
                let offered = unsafe { self.raw.get_physical_device_format_properties(handle, format) };
                !offered.optimal_tiling_features.contains(usage)
            });
            lacking.map(|(.., what)| format!("it cannot {what}"))
        };
        let text =
            |text: std::result::Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        let info = DeviceInfo {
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
            vulkan,
            memory_bytes: memory.memory_heaps_as_slice().iter().map(|heap| heap.size).max().unwrap_or(0),
            problem,
        };
        Ok(Adapter {
            handle,
            info,
            limits: properties.limits,
            features,
            queue_family: queue_family.unwrap_or(0) as u32,
            can_present: extensions
                .iter()
                .any(|offered| offered.extension_name_as_c_str() == Ok(khr::swapchain::NAME)),
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: The device and every surface hold this instance, so they are already gone.
        unsafe {
            if let Some((loader, messenger)) = &self.messenger {
                loader.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: The layer passes valid data, and the pointer that `listen` registered.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Mutex<Vec<String>>>()) };
    if let Ok(mut messages) = messages.lock() {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    vk::FALSE
}
