//! The Vulkan instance, its layers and their messages.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::{ext, khr, vk};

use super::host::Host;
use super::lock::{self, Guarded};
use crate::{Error, GpuOptions, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const RENDERDOC_LAYER: &CStr = c"VK_LAYER_RENDERDOC_Capture";

pub struct Instance {
    pub entry: ash::Entry,
    pub raw: Guarded<ash::Instance>,
    pub has_debug_utils: bool,
    /// Whether it and its device are a host's, which we neither wait for nor destroy.
    pub is_borrowed: bool,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, because the messenger holds its address.
    messages: Box<Mutex<Vec<String>>>,
}

impl Instance {
    pub fn new(options: &GpuOptions) -> Result<Self> {
        let (entry, raw, has_debug_utils) = lock::alone(|| create(options))?;
        let raw = Guarded::new(raw, options.validate);
        let mut instance = Self {
            entry,
            raw,
            has_debug_utils,
            is_borrowed: false,
            messenger: None,
            messages: Box::default(),
        };
        if options.validate {
            instance.listen()?;
        }
        Ok(instance)
    }

    pub fn of_host(host: &Host<'_>) -> Self {
        Self {
            entry: host.entry.clone(),
            raw: Guarded::new(host.instance.clone(), false),
            has_debug_utils: host.has_debug_utils,
            is_borrowed: true,
            messenger: None,
            messages: Box::default(),
        }
    }

    fn listen(&mut self) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let raw = self.raw.lock();
        let loader = ext::debug_utils::Instance::new(&self.entry, &raw);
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
}

/// Also returns whether it has `VK_EXT_debug_utils`.
fn create(options: &GpuOptions) -> Result<(ash::Entry, ash::Instance, bool)> {
    // SAFETY: Loading the system's Vulkan loader runs only its own initialisers.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|cause| Error::Device(format!("cannot load Vulkan; install a Vulkan driver ({cause})")))?;
    // SAFETY: Both queries take no handles.
    let (installed, offered) = unsafe {
        (entry.enumerate_instance_layer_properties()?, entry.enumerate_instance_extension_properties(None)?)
    };
    let mut layers = Vec::new();
    for (is_wanted, name, need) in [
        (options.validate, VALIDATION_LAYER, "validation needs the Khronos validation layer"),
        (options.renderdoc, RENDERDOC_LAYER, "a capture needs RenderDoc's Vulkan layer"),
    ] {
        if is_wanted && !installed.iter().any(|layer| layer.layer_name_as_c_str() == Ok(name)) {
            return Err(Error::Device(format!("{need}, which is not installed")));
        }
        layers.extend(is_wanted.then_some(name.as_ptr()));
    }

    // Loaded by name, RenderDoc cannot hide the extensions that it refuses.
    let is_refused = |name: &CStr| {
        options.renderdoc && [khr::portability_enumeration::NAME, khr::wayland_surface::NAME].contains(&name)
    };
    let is_offered =
        |name: &CStr| !is_refused(name) && offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    // Mesa's device-selection layer complains on standard error if Wayland is asked for and absent.
    let has_wayland =
        ["WAYLAND_DISPLAY", "WAYLAND_SOCKET"].iter().any(|name| std::env::var_os(name).is_some());
    let wayland = has_wayland.then_some(khr::wayland_surface::NAME);
    let wanted = [
        ext::debug_utils::NAME,
        khr::portability_enumeration::NAME,
        khr::surface::NAME,
        khr::xlib_surface::NAME,
        khr::xcb_surface::NAME,
        khr::win32_surface::NAME,
        ext::metal_surface::NAME,
    ];
    let wanted = wanted.into_iter().chain(wayland).filter(|name| is_offered(name));
    let mut extensions: Vec<_> = wanted.map(CStr::as_ptr).collect();
    let application =
        vk::ApplicationInfo::default().application_name(c"conelight").api_version(vk::API_VERSION_1_3);
    let mut info =
        vk::InstanceCreateInfo::default().application_info(&application).enabled_layer_names(&layers);
    // The loader otherwise hides drivers that run on another API, as MoltenVK does.
    if is_offered(khr::portability_enumeration::NAME) {
        info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    if options.validate {
        extensions.push(ext::validation_features::NAME.as_ptr());
        info = info.push_next(&mut features);
    }
    // SAFETY: Everything that `info` points to lives until the call returns.
    let raw = unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
        .map_err(|cause| Error::Device(format!("no Vulkan driver can be used; install one ({cause})")))?;
    Ok((entry, raw, is_offered(ext::debug_utils::NAME)))
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        // SAFETY: The device and every surface hold this instance, so they are already gone.
        self.raw.alone(|raw| unsafe {
            if let Some((loader, messenger)) = &self.messenger {
                loader.destroy_debug_utils_messenger(*messenger, None);
            }
            raw.destroy_instance(None);
        });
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
