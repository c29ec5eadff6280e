#version 460
// Lists the decals that may reach each tile of the screen.
#include "decals/tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform CountBlock { uint decal_count; };
layout(r32ui) uniform writeonly uimage3D tile_lists;
layout(r32ui) uniform writeonly uimage2D busy_tiles;
// The workgroups of `paint.comp`.
layout(std430) buffer WorkBlock { uvec3 paint_groups; uint busy_count; };

// Whether a decal's box comes within about `radius_m` of the line from `near` to `far`.
bool reaches(uint index, vec3 near, vec3 far, float radius_m) {
    mat3 axes = axesOf(index);
    vec3 half_size = decals[index].half_size + radius_m * vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    vec3 from = (near - decals[index].centre) * axes, way = (far - near) * axes;
    way = mix(way, vec3(1e-12), lessThan(abs(way), vec3(1e-12)));
    vec3 low = (-half_size - from) / way, high = (half_size - from) / way;
    return max(most(min(low, high)), 0.0) <= min(least(max(low, high)), 1.0);
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy), tile_count = imageSize(busy_tiles);
    if (any(greaterThanEqual(tile, tile_count))) return;
    float nearest = 0.0, farthest = 1.0;
    for (int index = 0; index < DECAL_TILE * DECAL_TILE; ++index) {
        ivec2 pixel = min(tile * DECAL_TILE + ivec2(index % DECAL_TILE, index / DECAL_TILE), frame.size - 1);
        float nearness = texelFetch(depth, pixel, 0).r;
        nearest = max(nearest, nearness);
        farthest = nearness > 0.0 ? min(farthest, nearness) : farthest;
    }
    if (nearest == 0.0) return;
    ivec2 middle = tile * DECAL_TILE + DECAL_TILE / 2;
    vec3 near = positionAt(frame.lens, middle, metresFromDepth(nearest));
    vec3 far = positionAt(frame.lens, middle, metresFromDepth(farthest));
    float radius_m = pixelMetres(metresFromDepth(farthest)) * float(DECAL_TILE) * sqrt(0.5);

    ivec3 end = ivec3(tile, 0);
    for (uint first = 0u; first < decal_count; first += DECALS_PER_ENTRY) {
        uint bits = 0u;
        for (uint bit = 0u; bit < min(DECALS_PER_ENTRY, decal_count - first); ++bit) {
            bits |= uint(reaches(first + bit, near, far, radius_m)) << bit;
        }
        if (bits != 0u) imageStore(tile_lists, end, uvec4(bits | first / DECALS_PER_ENTRY << DECALS_PER_ENTRY));
        end.z += int(bits != 0u);
    }
    if (end.z == 0) return;
    imageStore(tile_lists, end, uvec4(0u));
    int number = int(atomicAdd(busy_count, 1u));
    ivec2 slot = ivec2(number % tile_count.x, number / tile_count.x);
    imageStore(busy_tiles, slot, uvec4(tile.x | tile.y << 16));
    atomicMax(paint_groups.x, uint(slot.x) + 1u);
    atomicMax(paint_groups.y, uint(slot.y) + 1u);
}
