#version 460
// Lists the lights that may reach each cluster of the screen.
#define WRITES_LISTS
#define LIST_ACCESS writeonly
#include "lights/clusters.glsl"
#include "lights/filter.glsl"
#include "lights/sight.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// A tile is split if its farthest pixel is this many times as deep as its nearest.
const float SPLIT_RATIO = 1.25;

ivec2 pixelOf(ivec2 tile, int index) {
    return min(tile * LIGHT_TILE + ivec2(index % LIGHT_TILE, index / LIGHT_TILE), frame.size - 1);
}

float depthAt(ivec2 pixel) { return metresFromDepth(texelFetch(depth, pixel, 0).r); }

// Returns how many lights there are.
uint listLights(ivec3 at, vec3 low, vec3 high) {
    uint count = 0u, light_count = low.x < FAR ? shadows.light_count : 0u, bits = 0u;
    for (uint index = 0u; index < light_count; ++index) {
        bool is_reached = mayReach(lights[index], 0.5 * (low + high), 0.5 * (high - low));
        bits |= uint(is_reached) << index % LIGHTS_PER_ENTRY;
        count += uint(is_reached);
        if (bits != 0u && (index + 1u == light_count || (index + 1u) % LIGHTS_PER_ENTRY == 0u)) {
            imageStore(cluster_lists, at, uvec4(bits | index / LIGHTS_PER_ENTRY << LIGHTS_PER_ENTRY));
            at.z += 1;
            bits = 0u;
        }
    }
    imageStore(cluster_lists, at, uvec4(0u));
    return count;
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(tile, imageSize(light_tiles)))) return;
    float near_m = FAR, far_m = 0.0;
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        float depth_m = depthAt(pixelOf(tile, index));
        near_m = min(near_m, depth_m);
        far_m = depth_m < FAR ? max(far_m, depth_m) : far_m;
    }
    float split_m = far_m > near_m * SPLIT_RATIO ? sqrt(near_m * far_m) : FAR;
    vec3 low = vec3(FAR), high = vec3(-FAR), far_low = low, far_high = high;
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        ivec2 pixel = pixelOf(tile, index);
        float depth_m = depthAt(pixel);
        vec3 position = positionAt(frame.lens, pixel, depth_m);
        bool is_near = depth_m < split_m, is_far = !is_near && depth_m < FAR;
        low = is_near ? min(low, position) : low;
        high = is_near ? max(high, position) : high;
        far_low = is_far ? min(far_low, position) : far_low;
        far_high = is_far ? max(far_high, position) : far_high;
    }
    uint count = listLights(ivec3(tile.x, 2 * tile.y, 0), low, high);
    listLights(ivec3(tile.x, 2 * tile.y + 1, 0), far_low, far_high);
    imageStore(light_tiles, tile, uvec4(floatBitsToUint(split_m), count, 0u, 0u));
}
