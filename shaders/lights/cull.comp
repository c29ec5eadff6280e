#version 460
// Lists the lights that may reach each cluster of the screen. Most light all of it or none, so their
// maps are asked once here, and not for each pixel.
#define WRITES_LISTS
#include "lights/cluster.glsl"
#include "lights/lists.glsl"
#include "lights/coarse_depth.glsl"

// The tiles of a block share out a first test of every light, against the box around them all.
const int BLOCK_TILES = 4;
const int BLOCKS = 4;
layout(local_size_x = 2 * BLOCK_TILES, local_size_y = 2 * BLOCK_TILES) in;
shared vec3 lows[BLOCKS][BLOCK_TILES * BLOCK_TILES], highs[BLOCKS][BLOCK_TILES * BLOCK_TILES];
shared uint candidates[BLOCKS][ENTRIES];

// A tile is split if its farthest pixel is this many times as deep as its nearest.
const float SPLIT_RATIO = 1.25;
// A lamp that gives less than this share of a cluster's lamplight is weak. If the cluster's witnesses agree on
// its shadow, all pixels take their word.
const float WEAK_SHARE = 1.0 / 16.0;

void append(inout ivec3 end, uint group, uint bits) {
    if (bits != 0u) imageStore(cluster_lists, end, uvec4(bits | group << LIGHTS_PER_ENTRY));
    end.z += int(bits != 0u);
}

uint firstBit(uint bits) { return uint(max(findLSB(bits), 0)); }

// Returns the lengths of the lists.
uvec2 listLights(Cluster cluster, int block, uint group_count, ivec2 column) {
    // For each group: the lights that may cast shadows, those that do not, and those that both witnesses have or lack.
    uvec4 groups[ENTRIES];
    vec2 lamp_lux = vec2(0.0);
    for (uint group = 0u; group < group_count; ++group) {
        uint first = group * LIGHTS_PER_ENTRY, reached = 0u;
        for (uint left = candidates[block][group]; left != 0u; left &= left - 1u) {
            Light light = lights[first + firstBit(left)];
            reached |= uint(maxHeight(cluster, light) > 0.0 && mayReach(light, cluster.centre, cluster.half_size)) << firstBit(left);
        }
        uvec4 kinds = uvec4(0u);
        for (; reached != 0u; reached &= reached - 1u) {
            Light light = lights[first + firstBit(reached)];
            float lit = sharedShadow(cluster, light);
            vec4 witnessed = lit == PARTLY_LIT ? vec4(shadowAt(cluster.nearest, light), shadowAt(cluster.farthest, light)) : vec4(lit, 1.0, lit, 1.0);
            vec2 seen = witnessed.xz;
            bool is_small = light.kind != SUN && !hasSize(light) && witnessed.y * witnessed.w > 0.0;
            lamp_lux += is_small ? seen * vec2(luxAt(cluster.nearest, light), luxAt(cluster.farthest, light)) : vec2(0.0);
            kinds |= uvec4(lit == PARTLY_LIT, lit == 1.0, is_small && min(seen.x, seen.y) >= 0.5, is_small && max(seen.x, seen.y) < 0.5)
                  << firstBit(reached);
        }
        groups[group] = kinds;
    }

    ivec3 shadowed_end = ivec3(column, SHADOWED), unshadowed_end = ivec3(column, UNSHADOWED);
    uvec2 counts = uvec2(0u);
    for (uint group = 0u; group < group_count; ++group) {
        uvec4 kinds = groups[group];
        uint weak = 0u;
        for (uint left = kinds.x & (kinds.z | kinds.w); left != 0u; left &= left - 1u) {
            float lux = maxLux(cluster, lights[group * LIGHTS_PER_ENTRY + firstBit(left)]);
            weak |= uint(lux < WEAK_SHARE * min(lamp_lux.x, lamp_lux.y)) << firstBit(left);
        }
        uint shadowed = kinds.x & ~weak, unshadowed = kinds.y | (weak & kinds.z);
        append(shadowed_end, group, shadowed);
        append(unshadowed_end, group, unshadowed);
        counts += uvec2(bitCount(shadowed), bitCount(unshadowed));
    }
    imageStore(cluster_lists, shadowed_end, uvec4(0u));
    imageStore(cluster_lists, unshadowed_end, uvec4(0u));
    return counts;
}

// All of the workgroup calls this, each with the box around its own tile.
void findCandidates(int block, int seat, vec3 low, vec3 high) {
    const int SEATS = BLOCK_TILES * BLOCK_TILES;
    lows[block][seat] = low;
    highs[block][seat] = high;
    for (int group = seat; group < ENTRIES; group += SEATS) candidates[block][group] = 0u;
    barrier();
    for (int other = 0; other < SEATS; ++other) {
        low = min(low, lows[block][other]);
        high = max(high, highs[block][other]);
    }
    for (uint index = uint(seat); index < shadows.light_count && low.x < FAR; index += SEATS) {
        uint bit = uint(mayReach(lights[index], 0.5 * (low + high), 0.5 * (high - low))) << index % LIGHTS_PER_ENTRY;
        atomicOr(candidates[block][index / LIGHTS_PER_ENTRY], bit);
    }
    barrier();
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy), middle = pixelOf(tile, (LIGHT_TILE + 1) * LIGHT_TILE / 2);
    ivec2 nearest = middle, farthest = middle;
    float near_m = FAR, far_m = 0.0;
    vec3 low = vec3(FAR), high = vec3(-FAR);
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        ivec2 pixel = pixelOf(tile, index);
        float depth_m = depthAt(pixel);
        if (depth_m == FAR) continue;
        nearest = depth_m < near_m ? pixel : nearest;
        farthest = depth_m > far_m ? pixel : farthest;
        near_m = min(near_m, depth_m);
        far_m = max(far_m, depth_m);
        low = min(low, positionAt(frame.lens, pixel, depth_m));
        high = max(high, positionAt(frame.lens, pixel, depth_m));
    }
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    int block = own.y / BLOCK_TILES * 2 + own.x / BLOCK_TILES;
    findCandidates(block, own.y % BLOCK_TILES * BLOCK_TILES + own.x % BLOCK_TILES, low, high);
    if (any(greaterThanEqual(tile, imageSize(light_tiles)))) return;

    float split_m = far_m > near_m * SPLIT_RATIO ? sqrt(near_m * far_m) : FAR;
    int cluster_count = int(near_m < FAR) + int(split_m < FAR);
    uint group_count = (shadows.light_count + LIGHTS_PER_ENTRY - 1u) / LIGHTS_PER_ENTRY;
    uvec2 counts = uvec2(0u);
    for (int side = cluster_count - 1; side >= 0; --side) {
        vec2 depths_m = side == 0 ? vec2(0.0, split_m) : vec2(split_m, FAR);
        bool has_middle = depthAt(middle) >= depths_m.x && depthAt(middle) < depths_m.y;
        Cluster cluster = gather(tile, depths_m, has_middle ? middle : side == 0 ? nearest : farthest);
        counts = listLights(cluster, block, group_count, ivec2(tile.x, 2 * tile.y + side));
    }
    imageStore(light_tiles, tile, uvec4(floatBitsToUint(split_m), counts.x | counts.y << 16, 0u, 0u));
}
