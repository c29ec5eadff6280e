#version 460
// The farthest depth in each cell of the screen. The levels follow each other, and each has cells twice as wide as the last.
#include "shared.glsl"

const int SIDE = 1 << PYRAMID_LEVELS - 1;
layout(local_size_x = SIDE, local_size_y = SIDE) in;
uniform sampler2D depth;
layout(std430) writeonly buffer PyramidBlock { float pyramid[]; };
shared float farthest[SIDE][SIDE];

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy), own = ivec2(gl_LocalInvocationID.xy), size = textureSize(depth, 0);
    vec4 least = vec4(1.0);
    for (int y = 1; y < PYRAMID_CELL; y += 2) {
        for (int x = 1; x < PYRAMID_CELL; x += 2) least = min(least, textureGather(depth, vec2(cell * PYRAMID_CELL + ivec2(x, y)) / vec2(size)));
    }
    float here = min(min(least.x, least.y), min(least.z, least.w));
    ivec2 count = (size + PYRAMID_CELL - 1) / PYRAMID_CELL;
    for (int level = 0, first = 0; level < PYRAMID_LEVELS; ++level) {
        int stride = 1 << level;
        bool is_first = ((own.x | own.y) & stride - 1) == 0;
        if (is_first && all(lessThan(cell >> level, count))) pyramid[first + (cell.y >> level) * count.x + (cell.x >> level)] = here;
        farthest[own.y][own.x] = here;
        barrier();
        ivec2 other = (own ^ stride) & SIDE - 1;
        here = min(min(here, farthest[own.y][other.x]), min(farthest[other.y][own.x], farthest[other.y][other.x]));
        barrier();
        first += count.x * count.y;
        count = (count + 1) / 2;
    }
}
