//! Device memory for mesh chunks, under a budget. The chunk that was drawn longest ago makes room.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat4, UVec3, Vec3};
use range_alloc::RangeAllocator;

use super::chunks::{MeshChunk, MeshChunks};
use super::levels::Levels;
use crate::Result;
use crate::color::differs;
use crate::gpu::{BindGroup, Bindings, Buffer, Graph, Push, bind};

/// Each vertex attribute's name in the shaders, its buffer's name, and its size.
const ATTRIBUTES: [(&str, &str, u64); 6] = [
    ("positions", "mesh/positions", 12),
    ("normals", "mesh/normals", 12),
    ("uvs", "mesh/uvs", 8),
    ("vertex_light", "gi/vertex_light", 16),
    ("extras", "mesh/extras", 16),
    ("vertex_parts", "gi/vertex_parts", 32),
];

struct Resident {
    vertices: Range<u32>,
    indices: Range<u32>,
    /// Their indices count from the start of the pool.
    levels: Vec<Levels>,
    last_round: u64,
}

pub struct Pool {
    pub indices: Buffer,
    /// Each with its place in [`ATTRIBUTES`].
    buffers: Vec<(usize, Buffer)>,
    /// The rows of each instance's transform, after those of the identity.
    pub instances: Buffer,
    has_instances: bool,
    /// Whether it has room for all chunks at once.
    pub fits_all: bool,
    /// Each chunk's numbers of vertices and indices.
    sizes: Vec<[u32; 2]>,
    residents: Vec<Option<Resident>>,
    /// The residents, by the round in which they were last drawn.
    by_age: BTreeSet<(u64, u32)>,
    free: [RangeAllocator<u32>; 2],
    round: u64,
    /// If the vertices' light follows the sky: that which it was last put together under, unless some are new.
    lit_under: Option<Option<Vec3>>,
}

impl BindGroup for Pool {
    fn add_to(&self, all: &mut Bindings) {
        bind!(@ all instances = self.instances, INSTANCED = self.has_instances);
        self.buffers.iter().for_each(|(kind, buffer)| all.add(ATTRIBUTES[*kind].0, buffer));
    }
}

impl Pool {
    pub fn new(graph: &mut Graph, source: &MeshChunks, budget_bytes: u64) -> Result<Self> {
        let (sizes, follows_sky) = (source.sizes(), source.follows_sky());
        let is_needed = [true, true, true, source.is_baked(), source.scene.reads_extras(), follows_sky];
        let attributes = ATTRIBUTES.into_iter().enumerate().filter(|&(kind, _)| is_needed[kind]);
        let totals = [0, 1].map(|kind| sizes.iter().map(|size| u64::from(size[kind])).sum::<u64>());
        let total_bytes =
            totals[0] * attributes.clone().map(|(_, (.., bytes))| bytes).sum::<u64>() + totals[1] * 4;
        let widest = attributes.clone().fold(0, |widest, (_, (.., bytes))| bytes.max(widest));
        let largest_buffer = (totals[0] * widest).max(totals[1] * 4);
        // Only `sky/vertices` reads them as storage buffers.
        let max_bytes =
            if follows_sky { graph.gpu().max_storage_bytes() } else { graph.gpu().max_buffer_bytes() };
        let bindable = max_bytes as f64 / largest_buffer as f64;
        let share = (budget_bytes as f64 / total_bytes as f64).min(bindable).min(1.0);
        let capacities = [0, 1].map(|kind| {
            sizes
                .iter()
                .fold(((totals[kind] as f64 * share) as u32).max(1), |most, size| most.max(size[kind]))
        });

        let mut buffers = Vec::new();
        for (kind, (_, name, bytes)) in attributes {
            buffers.push((kind, graph.empty_buffer(name, u64::from(capacities[0]) * bytes)?));
        }
        let transforms = [Affine3A::IDENTITY]
            .into_iter()
            .chain(source.instances().iter().map(|it| it.scene_from_prototype));
        let rows = transforms
            .map(|transform| Mat4::from(transform).transpose())
            .map(|it| [it.x_axis, it.y_axis, it.z_axis]);
        Ok(Self {
            instances: graph.buffer_of("mesh/instances", &Vec::from_iter(rows))?,
            has_instances: !source.instances().is_empty(),
            fits_all: share >= 1.0,
            indices: graph.empty_buffer("mesh/indices", u64::from(capacities[1]) * 4)?,
            buffers,
            residents: sizes.iter().map(|_| None).collect(),
            sizes,
            by_age: BTreeSet::new(),
            free: capacities.map(|capacity| RangeAllocator::new(0..capacity)),
            round: 0,
            lit_under: follows_sky.then_some(None),
        })
    }

    pub fn holds(&self, chunk: u32) -> bool {
        self.residents[chunk as usize].is_some()
    }

    /// Those of a chunk's meshlet, if the chunk is here.
    pub fn levels(&self, (chunk, meshlet): (u32, usize)) -> Option<&Levels> {
        self.residents[chunk as usize].as_ref()?.levels.get(meshlet)
    }

    /// Starts a round of drawing, and finds room for as many of `chunks` as fit at once. Returns
    /// those of them that [`Pool::fill`] has to be given.
    pub fn begin_round(&mut self, chunks: &[u32]) -> Vec<u32> {
        self.round += 1;
        for &chunk in chunks {
            if let Some(resident) = &mut self.residents[chunk as usize] {
                self.by_age.remove(&(std::mem::replace(&mut resident.last_round, self.round), chunk));
                self.by_age.insert((self.round, chunk));
            }
        }
        let missing: Vec<_> = chunks.iter().copied().filter(|&chunk| !self.holds(chunk)).collect();
        missing.into_iter().take_while(|&chunk| self.admit(chunk)).collect()
    }

    fn admit(&mut self, chunk: u32) -> bool {
        loop {
            let [vertices, indices] =
                [0, 1].map(|kind| self.free[kind].allocate_range(self.sizes[chunk as usize][kind]).ok());
            if let (Some(vertices), Some(indices)) = (vertices.clone(), indices.clone()) {
                self.residents[chunk as usize] =
                    Some(Resident { vertices, indices, levels: Vec::new(), last_round: self.round });
                return self.by_age.insert((self.round, chunk));
            }
            self.release([vertices, indices]);
            let Some(oldest) = self.by_age.first().copied().filter(|&(round, _)| round < self.round) else {
                return false;
            };
            self.evict(oldest.1);
        }
    }

    pub fn evict(&mut self, chunk: u32) {
        if let Some(evicted) = self.residents[chunk as usize].take() {
            self.by_age.remove(&(evicted.last_round, chunk));
            self.release([Some(evicted.vertices), Some(evicted.indices)]);
        }
    }

    fn release(&mut self, ranges: [Option<Range<u32>>; 2]) {
        self.free
            .iter_mut()
            .zip(ranges)
            .for_each(|(free, range)| range.into_iter().for_each(|range| free.free_range(range)));
    }

    /// Has the vertices' light follow a sky of this mean radiance.
    pub fn light(&mut self, graph: &mut Graph, sky: Vec3) -> Result<()> {
        /// Half a step of their RGBE.
        const UNSEEN_SHARE: f32 = 0.002;
        const ROW: u32 = 1 << 16;
        let is_stale = |last: &&mut Option<Vec3>| last.is_none_or(|last| differs(last, sky, UNSEEN_SHARE));
        let Some(last) = self.lit_under.as_mut().filter(is_stale) else { return Ok(()) };
        *last = Some(sky);
        let count = self.free[0].initial_range().end;
        let bind = bind![..*self, sky = Push(UVec3::from(sky.to_array().map(f32::to_bits)).extend(count))];
        graph.compute("sky/vertices", bind).run(UVec3::new(count.min(ROW), count.div_ceil(ROW), 1))
    }

    /// Uploads the chunks that [`Pool::begin_round`] asked for.
    pub fn fill(&mut self, graph: &mut Graph, chunks: &[u32], contents: &[Arc<MeshChunk>]) -> Result<()> {
        let (mut attributes, mut indices) = (ATTRIBUTES.map(|_| Vec::<(usize, &[u8])>::new()), Vec::new());
        for (&chunk, content) in chunks.iter().zip(contents) {
            let Some(resident) = &mut self.residents[chunk as usize] else { continue };
            self.lit_under = self.lit_under.map(|_| None);
            let (first_vertex, first_index) = (resident.vertices.start, resident.indices.start);
            let moved =
                |levels: &Levels| Levels { first_indices: levels.first_indices + first_index, ..*levels };
            resident.levels = content.levels.iter().map(moved).collect();
            let MeshChunk { positions, normals, uvs, light, extras, light_parts, .. } = &**content;
            let bytes = [
                bytemuck::cast_slice(positions),
                bytemuck::cast_slice(normals),
                bytemuck::cast_slice(uvs),
                bytemuck::cast_slice(light),
                bytemuck::cast_slice(extras),
                bytemuck::cast_slice(light_parts),
            ];
            for (kind, bytes) in bytes.into_iter().enumerate() {
                attributes[kind].push((first_vertex as usize * ATTRIBUTES[kind].2 as usize, bytes));
            }
            indices.push((
                first_index as usize,
                content.indices.iter().map(|index| first_vertex + index).collect::<Vec<_>>(),
            ));
        }
        for (kind, buffer) in &self.buffers {
            graph.write("stream", buffer, &attributes[*kind])?;
        }
        graph.write(
            "stream",
            &self.indices,
            &indices.iter().map(|(first, indices)| (*first, &indices[..])).collect::<Vec<_>>(),
        )
    }
}
