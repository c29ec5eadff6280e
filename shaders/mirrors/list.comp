#version 460
// Lists the pixels that are smooth enough for a ray.
#include "include/packing.glsl"
#include "mirrors/share.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(r32ui) uniform writeonly uimage2D listed;
layout(std430) buffer LengthBlock { uvec4 list_length; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(listed);
    if (any(greaterThanEqual(pixel, size)) || texelFetch(depth, pixel, 0).r == 0.0) return;
    if (mirrorShare(unpackTopByte(imageLoad(surfaces, pixel).y)) == 0.0) return;
    uint index = atomicAdd(list_length.w, 1u);
    if (index % MIRROR_ROW == 0u) atomicAdd(list_length.y, 1u);
    imageStore(listed, ivec2(index % uint(size.x), index / uint(size.x)), uvec4(pixel.x | pixel.y << 16));
}
