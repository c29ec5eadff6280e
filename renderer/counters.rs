//! The work of a frame, counted.

/// What one frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Draw calls, shadow maps included.
    pub draws: u64,
    /// Triangles in those calls.
    pub triangles: u64,
    /// Chunks of the mesh that were uploaded.
    pub chunks_streamed: u64,
    /// Pipelines that were not asked for ahead, and so were compiled while the frame waited.
    pub pipelines_unforeseen: u64,
    /// Movable objects whose pose has changed.
    pub objects_moved: u64,
    /// Decals that may show.
    pub decals: u64,
    /// Particles that were simulated.
    pub particles: u64,
    /// Members of crowds that may show.
    pub crowd_members: u64,
    /// Lights that may reach something on the screen.
    pub lights: u64,
    /// Cascades and lamp faces that were drawn again.
    pub shadow_maps: u64,
    /// Those in which only the movable objects were.
    pub shadow_patches: u64,
    /// Cells written because they scrolled in.
    pub voxels_scattered: u64,
    /// Cells rewritten because a movable object entered or left them.
    pub voxels_moved: u64,
    /// Surfels that were lit from the lights.
    pub voxels_lit: u64,
    /// Surfels that had their turn to trace a cone.
    pub voxels_relit: u64,
    /// Surfels that were filtered from a finer level.
    pub voxels_filtered: u64,
}
