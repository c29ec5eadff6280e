#version 460
// Fits the boxes of nodes of one depth to what is under them.
#include "shared.glsl"
#include "include/math.glsl"

layout(local_size_x = 64) in;
layout(push_constant) uniform Run { uint first, end; };
layout(std430) readonly buffer RefittedBlock { uint refitted[]; };
layout(std430) buffer NodeBlock { TreeNode tree_nodes[]; };
layout(std430) readonly buffer TriangleBlock { uvec4 tree_triangles[]; };
layout(std430) readonly buffer VertexBlock { TreeVertex tree_vertices[]; };

void main() {
    if (first + gl_GlobalInvocationID.x >= end) return;
    uint node = refitted[first + gl_GlobalInvocationID.x];
    for (int lane = 0; lane < 4 && tree_nodes[node].planes[0][lane] <= tree_nodes[node].planes[3][lane]; ++lane) {
        uint link = tree_nodes[node].links[lane];
        bool is_leaf = (link & LEAF_LINK) != 0u;
        vec3 low = vec3(FAR), high = vec3(-FAR);
        for (uint corner = 0u; corner < (is_leaf ? 3u * ((link & 3u) + 1u) : 0u); ++corner) {
            vec3 position = tree_vertices[tree_triangles[((link & ~LEAF_LINK) >> 2) + corner / 3u][corner % 3u]].position;
            low = min(low, position);
            high = max(high, position);
        }
        for (int axis = 0; axis < 3; ++axis) {
            vec4 lows = is_leaf ? vec4(low[axis]) : tree_nodes[link].planes[axis], highs = is_leaf ? vec4(high[axis]) : tree_nodes[link].planes[axis + 3];
            tree_nodes[node].planes[axis][lane] = min(minComponent(lows.xyz), lows.w);
            tree_nodes[node].planes[axis + 3][lane] = max(maxComponent(highs.xyz), highs.w);
        }
    }
}
