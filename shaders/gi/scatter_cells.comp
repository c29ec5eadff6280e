#version 460
// Copies the cells of chunks that have scrolled in to their places in the clipmap.
#define CELLS_ACCESS
#include "gi/volume.glsl"

layout(local_size_x = 16, local_size_y = 4) in;
layout(std430) readonly buffer ArrivalBlock { Arrival arrivals[]; };
layout(std430) readonly buffer CellBlock { uvec2 new_cells[]; };

void main() {
    const uint SIZE = uint(CHUNK_SIDE);
    Arrival chunk = arrivals[gl_WorkGroupID.z / SIZE];
    uvec3 cell = uvec3(gl_GlobalInvocationID.xy, gl_WorkGroupID.z % SIZE);
    uvec2 stored = uvec2(EMPTY_CELL, 0u);
    if (chunk.has_cells != 0u) stored = new_cells[chunk.first_cell + cell.x + SIZE * (cell.y + SIZE * cell.z)];
    ivec3 texel = unpackTexel(chunk.texel) + ivec3(cell);
    imageStore(cells, texel, uvec4(stored.x));
    imageStore(first_surfels, texel, uvec4(stored.y + chunk.first_surfel));
}
