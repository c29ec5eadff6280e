//! What the driver's compiler says of each shader, through `VK_KHR_pipeline_executable_properties`.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::vk;

use super::graph::Graph;
use crate::Result;

/// One stage of one variant of a pass's pipeline.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ShaderStatistics {
    /// The path of its shader, without the extension.
    pub shader: &'static str,
    /// The macros that are not 0 in this variant.
    pub variant: String,
    /// As the driver names it.
    pub stage: String,
    /// Such as registers, spills, scratch memory and occupancy, under the driver's own names.
    pub figures: BTreeMap<String, f64>,
}

impl Graph {
    /// Sorted by shader. There are none if the driver gives none.
    pub fn shader_statistics(&self) -> Result<Vec<ShaderStatistics>> {
        let Some(source) = &self.gpu.0.compiler.statistics else { return Ok(Vec::new()) };
        let source = source.lock();
        let text =
            |text: std::result::Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        let mut all = Vec::new();
        for (key, pipeline) in self.pipelines.all() {
            let set = key.defines.iter().filter(|(_, value)| *value != 0);
            let variant = Vec::from_iter(set.map(|(name, value)| format!("{name}={value}"))).join(" ");
            let info = vk::PipelineInfoKHR::default().pipeline(pipeline.raw);
            // SAFETY: The pipeline is alive, and was made to keep its statistics.
            for (index, stage) in (0..).zip(unsafe { source.get_pipeline_executable_properties(&info) }?) {
                let info =
                    vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw).executable_index(index);
                // SAFETY: The same, and the index is one of its own.
                let figures = unsafe { source.get_pipeline_executable_statistics(&info) }?;
                all.push(ShaderStatistics {
                    shader: key.shader,
                    variant: variant.clone(),
                    stage: text(stage.name_as_c_str()),
                    figures: figures
                        .iter()
                        .map(|figure| (text(figure.name_as_c_str()), value_of(figure)))
                        .collect(),
                });
            }
        }
        all.sort_by(|a, b| (a.shader, &a.variant, &a.stage).cmp(&(b.shader, &b.variant, &b.stage)));
        all.dedup_by(|a, b| (a.shader, &a.stage, &a.figures) == (b.shader, &b.stage, &b.figures));
        Ok(all)
    }
}

fn value_of(figure: &vk::PipelineExecutableStatisticKHR<'_>) -> f64 {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    // SAFETY: The format says which member the driver has written.
    unsafe {
        match figure.format {
            Format::BOOL32 => figure.value.b32.into(),
            Format::INT64 => figure.value.i64 as f64,
            Format::UINT64 => figure.value.u64 as f64,
            _ => figure.value.f64,
        }
    }
}
