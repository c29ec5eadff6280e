// Counts the screen's cones that end in each chunk. See `demand.rs`.
#include "gi/volume.glsl"

layout(std430) buffer DemandBlock { uint demand[]; };

// One cone in so many is counted.
const uint DEMAND_STRIDE = 8u;

// A coarse surfel only repeats the finer ones under it, so the cone counts for the finest level that holds its end.
void noteDemand(int level, vec3 cell) {
    while (level > 0 && isInWindow(2.0 * (cell - volume.levels[level - 1].parent_shift))) {
        level -= 1;
        cell = 2.0 * (cell - volume.levels[level].parent_shift);
    }
    const int CHUNKS = int(SIDE) / int(CHUNK_SIDE);
    ivec3 chunk = clamp(ivec3(cell / CHUNK_SIDE), 0, CHUNKS - 1);
    atomicAdd(demand[chunk.x + CHUNKS * (chunk.y + CHUNKS * (chunk.z + CHUNKS * level))], 1u);
}
