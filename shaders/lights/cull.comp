#version 460
// Lists the lights that may reach each cluster of a tile, with a workgroup for the tile. Most light all of a cluster or none,
// so their maps are asked once here, and not for each pixel.
#define WRITES_LISTS
#define LIST_ACCESS writeonly
#include "include/random.glsl"
#include "lights/cluster.glsl"
#include "lights/coarse_depth.glsl"
#include "lights/lists.glsl"
#include "lights/marks.glsl"

layout(local_size_x = LANES) in;
layout(r32ui) uniform readonly uimage2D block_lists;
shared uint entries[LISTED], kinds[LISTED];

// A lamp that gives less than this share of a cluster's lamplight is weak. If the cluster's witnesses agree on
// its shadow, all pixels take their word.
const float WEAK_SHARE = 1.0 / 16.0;
// With more lights in its block, a cluster samples them without asking which of them its walls hide.
const uint MAX_SIFTED = 384u;
// Only lights that fade in make a list longer than this share of its room.
const float SAMPLED_SHARE = 0.5;
const uint MAY_SHADE = 1u, LIGHTS_ALL = 2u, LIGHTS_WITNESSES = 4u, MISSES_WITNESSES = 8u;

uint blockEntry(int row, uint index) { return imageLoad(block_lists, ivec2(1u + index, row)).x; }

float importanceIn(Cluster cluster, uint entry) {
    Light light;
    light.kind = SPOT;
    light.position = reaches[indexOf(entry)].position - shadows.camera;
    float importance = importanceOf(indexOf(entry), cluster.centre, cluster.half_size, 0.5 * length(cluster.half_size));
    float cosine = maxHeight(cluster, light) / max(distance(light.position, cluster.centre), 1e-6);
    return importance == SUN_IMPORTANCE ? importance : importance * weightOf(entry) * saturate(cosine);
}

float clusterWeight(Cluster cluster, uint entry, float per_importance) {
    return pickedWeight(min(importanceIn(cluster, entry) * per_importance, 1.0), unit((indexOf(entry) + 1u) * R2_STEP.y));
}

// Fills `entries`, and returns their number.
uint pickLights(Cluster cluster, int row) {
    uint count = imageLoad(block_lists, ivec2(0, row)).x, own = gl_LocalInvocationIndex;
    clearMarks(count);
    vec2 sums = vec2(0.0);
    for (uint index = own; index < count; index += LANES) {
        uint entry = blockEntry(row, index);
        float importance = importanceIn(cluster, entry);
        if (importance > 0.0 && count <= MAX_SIFTED) {
            Light light = lightOf(entry);
            importance *= float(maxHeight(cluster, light) > 0.0 && mayReach(light, cluster.centre, cluster.half_size));
        }
        mark(index, importance > 0.0);
        sums += vec2(importance < SUN_IMPORTANCE ? importance : 0.0, importance > 0.0);
    }
    float per_importance = 0.0;
    if (count > LISTED) {
        sums = sumOverLanes(sums);
        per_importance = sums.y > float(LISTED) ? SAMPLED_SHARE * float(LISTED) / sums.x : 0.0;
    }
    for (uint index = own; index < count && per_importance > 0.0; index += LANES) {
        unmark(index, clusterWeight(cluster, blockEntry(row, index), per_importance) == 0.0);
    }
    uint total = countMarks(count);
    for (uint index = own; index < count; index += LANES) {
        if (isMarked(index) && rankOf(index) < LISTED) {
            uint entry = blockEntry(row, index);
            if (per_importance > 0.0) entry = weighed(entry, clusterWeight(cluster, entry, per_importance));
            entries[rankOf(index)] = entry;
        }
    }
    barrier();
    return min(total, LISTED);
}

// Asks each light's map. Returns the lamplight at the two witnesses.
vec2 judgeLights(Cluster cluster, uint count) {
    vec2 lamp_lux = vec2(0.0);
    for (uint index = gl_LocalInvocationIndex; index < count; index += LANES) {
        Light light = lightOf(entries[index]);
        float lit = sharedShadow(cluster, light);
        vec4 witnessed = vec4(lit, 1.0, lit, 1.0);
        for (int witness = lit == PARTLY_LIT ? 0 : 2; witness < 2; ++witness) {
            witnessed = vec4(witnessed.zw, shadowAt(witness == 0 ? cluster.nearest : cluster.farthest, light));
        }
        vec2 seen = witnessed.xz;
        bool is_small = light.kind != SUN && !hasSize(light) && witnessed.y * witnessed.w > 0.0;
        lamp_lux += is_small ? seen * vec2(luxAt(cluster.nearest, light), luxAt(cluster.farthest, light)) : vec2(0.0);
        uint kind = (lit == PARTLY_LIT ? MAY_SHADE : lit == 1.0 ? LIGHTS_ALL : 0u)
                  | (is_small && min(seen.x, seen.y) >= 0.5 ? LIGHTS_WITNESSES : is_small && max(seen.x, seen.y) < 0.5 ? MISSES_WITNESSES : 0u);
        kinds[index] = floatBitsToUint(maxLux(cluster, light)) & ~15u | kind;
    }
    return sumOverLanes(lamp_lux);
}

// Returns its length.
uint writeList(ivec2 column, int list, uint count, float weak_lux) {
    uint own = gl_LocalInvocationIndex;
    clearMarks(count);
    for (uint index = own; index < count; index += LANES) {
        uint kind = kinds[index];
        bool is_weak = (kind & MAY_SHADE) != 0u && (kind & (LIGHTS_WITNESSES | MISSES_WITNESSES)) != 0u && uintBitsToFloat(kind) < weak_lux;
        mark(index, list == SHADOWED ? (kind & MAY_SHADE) != 0u && !is_weak : (kind & (is_weak ? LIGHTS_WITNESSES : LIGHTS_ALL)) != 0u);
    }
    uint total = countMarks(count);
    int stride = list == SHADOWED ? 1 : -1;
    for (uint index = own; index < count; index += LANES) {
        if (isMarked(index)) imageStore(cluster_lists, ivec3(column, list + stride * int(rankOf(index))), uvec4(entries[index]));
    }
    if (own == 0u) imageStore(cluster_lists, ivec3(column, list + stride * int(total)), uvec4(NO_LIGHT));
    return total;
}

void main() {
    ivec2 tile = ivec2(gl_WorkGroupID.xy), block = tile / BLOCK_TILES;
    int row = block.y * ((frame.size.x - 1) / (LIGHT_TILE * BLOCK_TILES) + 1) + block.x;
    uint lengths = 0u;
    for (int side = clusterCount(tile) - 1; side >= 0; --side) {
        Cluster cluster = loadCluster(tile, side);
        uint count = pickLights(cluster, row);
        vec2 lamp_lux = judgeLights(cluster, count);
        ivec2 column = ivec2(tile.x, 2 * tile.y + side);
        float weak_lux = WEAK_SHARE * min(lamp_lux.x, lamp_lux.y);
        lengths = writeList(column, SHADOWED, count, weak_lux);
        lengths |= writeList(column, UNSHADOWED, count, weak_lux) << 16;
        if (gl_LocalInvocationIndex == 0u) imageStore(cluster_lists, ivec3(column, LENGTHS), uvec4(lengths));
    }
    if (gl_LocalInvocationIndex == 0u) imageStore(light_tiles, tile, uvec4(imageLoad(shapes, ivec3(tile.x, 2 * tile.y, 3)).w, lengths, 0u, 0u));
}
