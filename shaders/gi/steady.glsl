// For each block of cells, the time since which its indirect light has been steady. See `temporal_gradient.rs`.
#include "gi/volume.glsl"

#ifdef SHORTENS_HISTORY
layout(r32ui) uniform uimage3D steady_since;
#else
layout(r32ui) uniform readonly uimage3D steady_since;
#endif

ivec3 steadyTexel(int level, vec3 cell) { return texelOf(level, clamp(cell, 0.0, SIDE - 1.0)) / STEADY_CELLS; }

// The frames of history that still hold in a cell.
float steadyFrames(int level, vec3 cell) {
    return float(volume.clock - imageLoad(steady_since, steadyTexel(level, cell)).x);
}

#ifdef SHORTENS_HISTORY
// The load spares most of the atomics, and reflection does not see an image that only they use.
void shortenHistory(int level, vec3 cell, uint frames) {
    if (steadyFrames(level, cell) > float(frames)) imageAtomicMax(steady_since, steadyTexel(level, cell), volume.clock - frames);
}
#endif
