#version 460
// Finds the clusters of each tile of the screen, and lists the lights that may reach the box around a block of tiles.
#define WRITES_SHAPES
#define LANES (BLOCK_TILES * BLOCK_TILES)
#include "include/random.glsl"
#include "lights/cluster.glsl"
#include "lights/coarse_depth.glsl"
#include "lights/marks.glsl"

layout(local_size_x = BLOCK_TILES, local_size_y = BLOCK_TILES) in;
// A row for each block: the number of its lights, and their entries.
layout(r32ui) uniform writeonly uimage2D block_lists;
shared vec3 lows[LANES], highs[LANES];

// A tile is split if its farthest pixel is this many times as deep as its nearest.
const float SPLIT_RATIO = 1.25;
// Where more lamps than this lie well outside a block, about so many of those are picked.
const float MAX_FAR_LAMPS = 384.0;

void findClusters(ivec2 tile, out vec3 low, out vec3 high) {
    ivec2 middle = pixelOf(tile, (LIGHT_TILE + 1) * LIGHT_TILE / 2), nearest = middle, farthest = middle;
    float near_m = FAR, far_m = 0.0;
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        ivec2 pixel = pixelOf(tile, index);
        float depth_m = depthAt(pixel);
        if (depth_m == FAR) continue;
        nearest = depth_m < near_m ? pixel : nearest;
        farthest = depth_m > far_m ? pixel : farthest;
        near_m = min(near_m, depth_m);
        far_m = max(far_m, depth_m);
    }
    float split_m = far_m > near_m * SPLIT_RATIO ? sqrt(near_m * far_m) : FAR;
    int cluster_count = int(near_m < FAR) + int(split_m < FAR);
    low = vec3(FAR);
    high = vec3(-FAR);
    for (int side = 0; side < max(cluster_count, 1) && all(lessThan(tile * LIGHT_TILE, frame.size)); ++side) {
        vec2 depths_m = side == 0 ? vec2(0.0, split_m) : vec2(split_m, FAR);
        bool has_middle = depthAt(middle) >= depths_m.x && depthAt(middle) < depths_m.y;
        Cluster cluster = gather(tile, depths_m, has_middle ? middle : side == 0 ? nearest : farthest);
        storeCluster(tile, side, cluster, split_m, cluster_count);
        low = cluster_count > 0 ? min(low, cluster.centre - cluster.half_size) : low;
        high = cluster_count > 0 ? max(high, cluster.centre + cluster.half_size) : high;
    }
}

// The box around those of all lanes: first along each row, then down each column.
void joinBoxes(inout vec3 low, inout vec3 high) {
    uint own = gl_LocalInvocationIndex;
    for (uint stride = 1u; stride < LANES; stride *= BLOCK_TILES) {
        lows[own] = low;
        highs[own] = high;
        barrier();
        for (uint other = 1u; other < BLOCK_TILES; ++other) {
            low = min(low, lows[own ^ other * stride]);
            high = max(high, highs[own ^ other * stride]);
        }
        barrier();
    }
}

// It is 0 for a light that is always kept.
float farImportance(uint entry, vec3 centre, vec3 half_size) {
    float importance = importanceOf(indexOf(entry), centre, half_size, 0.0);
    return importance < importanceOf(indexOf(entry), centre, vec3(FAR), 0.25 * length(half_size)) ? importance : 0.0;
}

float blockWeight(uint entry, float chance) { return chance > 0.0 ? pickedWeight(chance, unit((indexOf(entry) + 1u) * R2_STEP.x)) : 1.0; }

void main() {
    vec3 low, high;
    findClusters(ivec2(gl_GlobalInvocationID.xy), low, high);
    joinBoxes(low, high);
    uint count = low.x < FAR ? shadows.light_count : 0u, own = gl_LocalInvocationIndex;
    vec3 centre = 0.5 * (low + high), half_size = 0.5 * (high - low);

    clearMarks(count);
    vec2 far = vec2(0.0);
    for (uint index = own; index < count; index += LANES) {
        uint entry = lights_in_view[index];
        if (importanceOf(indexOf(entry), centre, half_size, 0.0) > 0.0) {
            bool is_reached = mayReach(lightOf(entry), centre, half_size);
            float importance = is_reached ? farImportance(entry, centre, half_size) : 0.0;
            mark(index, is_reached);
            far += vec2(importance, importance > 0.0);
        }
    }
    far = sumOverLanes(far);
    float per_importance = far.y > MAX_FAR_LAMPS ? MAX_FAR_LAMPS / far.x : 0.0;
    for (uint index = own; index < count && per_importance > 0.0; index += LANES) {
        uint entry = lights_in_view[index];
        unmark(index, blockWeight(entry, farImportance(entry, centre, half_size) * per_importance) == 0.0);
    }
    uint total = countMarks(count);
    int row = int(gl_WorkGroupID.y) * ((frame.size.x - 1) / (LIGHT_TILE * BLOCK_TILES) + 1) + int(gl_WorkGroupID.x);
    if (own == 0u) imageStore(block_lists, ivec2(0, row), uvec4(total));
    for (uint index = own; index < count; index += LANES) {
        if (isMarked(index)) {
            uint entry = lights_in_view[index];
            entry = weighed(entry, blockWeight(entry, farImportance(entry, centre, half_size) * per_importance));
            imageStore(block_lists, ivec2(1u + rankOf(index), row), uvec4(entry));
        }
    }
}
