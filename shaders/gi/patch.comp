#version 460
// Rewrites the cells that movable objects have entered or left.
#define CELLS_ACCESS
#include "gi/volume.glsl"

layout(local_size_x = 64) in;
layout(push_constant) uniform PatchCount { uint patch_count; };
layout(std430) readonly buffer PatchBlock { CellPatch cell_patches[]; };

void main() {
    if (gl_GlobalInvocationID.x >= patch_count) return;
    CellPatch cell = cell_patches[gl_GlobalInvocationID.x];
    ivec3 texel = unpackTexel(cell.texel);
    imageStore(cells, texel, uvec4(imageLoad(cells, texel).x >> FREE_SPACE_SHIFT << FREE_SPACE_SHIFT | cell.links));
    imageStore(first_surfels, texel, uvec4(cell.first_surfel));
    if (cell.first_surfel < IS_PATCHED) return;
    for (uint link = 0u; link < 6u; ++link) {
        imageStore(patches, poolTexel(cell.first_surfel - IS_PATCHED + link), uvec4(cell.row[link >> 2][link & 3u]));
    }
}
