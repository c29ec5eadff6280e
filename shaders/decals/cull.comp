#version 460
// Lists the decals that may reach each tile of the screen.
#include "decals/tiles.glsl"

// The tiles of a block share out a first test of every decal, against the whole block.
const int GROUP_TILES = 8;
const uint MAX_GROUPS = 1u << 32u - DECALS_PER_ENTRY;
layout(local_size_x = GROUP_TILES, local_size_y = GROUP_TILES) in;
layout(push_constant) uniform CountBlock { uint decal_count; };
layout(r32ui) uniform writeonly uimage3D tile_lists;
layout(r32ui) uniform writeonly uimage2D busy_tiles;
// The workgroups of `paint.comp`.
layout(std430) buffer WorkBlock { uvec3 paint_groups; uint busy_count; };

// The bits of depths, which order as the depths do.
shared uint block_nearest, block_farthest;
shared uint candidates[MAX_GROUPS];

// Holds all surfaces in a square of the screen.
struct Capsule {
    vec3 near;
    vec3 far;
    float radius_m;
};

Capsule around(ivec2 square, int side, float nearest, float farthest) {
    ivec2 middle = square * side + side / 2;
    float near_m = metresFromDepth(nearest), far_m = metresFromDepth(farthest);
    return Capsule(positionAt(frame.lens, middle, near_m), positionAt(frame.lens, middle, far_m), pixelMetres(far_m) * float(side) * sqrt(0.5));
}

// Cuts the capsule's line with the decal's box, grown by the radius.
bool reaches(uint index, Capsule capsule) {
    mat3 axes = axesOf(index);
    vec3 half_size = decals[index].half_size + capsule.radius_m * vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    vec3 from = (capsule.near - decals[index].centre) * axes, way = (capsule.far - capsule.near) * axes;
    way = mix(way, vec3(1e-12), lessThan(abs(way), vec3(1e-12)));
    vec3 low = (-half_size - from) / way, high = (half_size - from) / way;
    return max(maxComponent(min(low, high)), 0.0) <= min(minComponent(max(low, high)), 1.0);
}

// All of the workgroup calls this, each with the depths of its own tile.
void findCandidates(float nearest, float farthest) {
    const uint SEATS = uint(GROUP_TILES * GROUP_TILES);
    for (uint group = gl_LocalInvocationIndex; group < MAX_GROUPS; group += SEATS) candidates[group] = 0u;
    if (gl_LocalInvocationIndex == 0u) {
        block_nearest = 0u;
        block_farthest = ~0u;
    }
    barrier();
    atomicMax(block_nearest, floatBitsToUint(nearest));
    atomicMin(block_farthest, floatBitsToUint(farthest));
    barrier();
    Capsule block = around(ivec2(gl_WorkGroupID.xy), GROUP_TILES * DECAL_TILE, uintBitsToFloat(block_nearest), uintBitsToFloat(block_farthest));
    for (uint index = gl_LocalInvocationIndex; index < decal_count && block_nearest != 0u; index += SEATS) {
        atomicOr(candidates[index / DECALS_PER_ENTRY], uint(reaches(index, block)) << index % DECALS_PER_ENTRY);
    }
    barrier();
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy), tile_count = imageSize(busy_tiles);
    float nearest = 0.0, farthest = 1.0;
    for (int index = 0; index < DECAL_TILE * DECAL_TILE; ++index) {
        ivec2 pixel = min(tile * DECAL_TILE + ivec2(index % DECAL_TILE, index / DECAL_TILE), frame.size - 1);
        float nearness = texelFetch(depth, pixel, 0).r;
        nearest = max(nearest, nearness);
        farthest = nearness > 0.0 ? min(farthest, nearness) : farthest;
    }
    findCandidates(nearest, farthest);
    if (nearest == 0.0 || any(greaterThanEqual(tile, tile_count))) return;

    Capsule own = around(tile, DECAL_TILE, nearest, farthest);
    ivec3 end = ivec3(tile, 0);
    for (uint group = 0u; group * DECALS_PER_ENTRY < decal_count; ++group) {
        uint bits = 0u;
        for (uint left = candidates[group]; left != 0u; left &= left - 1u) {
            uint bit = uint(max(findLSB(left), 0));
            bits |= uint(reaches(group * DECALS_PER_ENTRY + bit, own)) << bit;
        }
        if (bits != 0u) imageStore(tile_lists, end, uvec4(bits | group << DECALS_PER_ENTRY));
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
