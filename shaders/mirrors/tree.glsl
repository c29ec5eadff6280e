// Finds where a ray first meets a triangle. See `tree.rs`. Positions are in the scene's coordinates.
#include "shared.glsl"
#include "include/math.glsl"

layout(std430) readonly buffer NodeBlock { TreeNode tree_nodes[]; };
layout(std430) readonly buffer TriangleBlock { uvec4 tree_triangles[]; };
layout(std430) readonly buffer VertexBlock { TreeVertex tree_vertices[]; };
layout(std430) readonly buffer InstanceBlock { TreeInstance tree_instances[]; };

const uint NONE = ~0u;
// A ray that has more boxes waiting than this skips the farthest. Near ones go first, so real scenes need half of it.
const uint STACK = 40u;
// A hit may lie this far outside its triangle, in barycentric weight, so that rounding opens no seam.
const float EDGE_SLACK = 1e-5;

shared uint stacks[STACK * 64u];

struct Hit {
    // NONE if there is none, and NONE for a triangle that is not an instance's.
    uint triangle, instance;
    float distance_m;
    // Of its second and third corners.
    vec2 weights;
};

mat3x4 prototypeFromScene(uint instance) {
#if HAS_INSTANCES
    if (instance != NONE) return mat3x4(tree_instances[instance].rows[0], tree_instances[instance].rows[1], tree_instances[instance].rows[2]);
#endif
    return mat3x4(1.0);
}

// By the method of Möller and Trumbore.
void meetTriangle(uint triangle, uint instance, vec3 origin, vec3 direction, inout Hit hit) {
    uvec3 corners = tree_triangles[triangle].xyz;
    vec3 first = tree_vertices[corners.x].position, u = tree_vertices[corners.y].position - first, v = tree_vertices[corners.z].position - first;
    vec3 across_v = cross(direction, v), across_u = cross(origin - first, u);
    vec3 found = vec3(dot(origin - first, across_v), dot(direction, across_u), dot(v, across_u)) / dot(u, across_v);
    bool is_met = found.x >= -EDGE_SLACK && found.y >= -EDGE_SLACK && found.x + found.y <= 1.0 + EDGE_SLACK && found.z > 0.0 && found.z < hit.distance_m;
    if (is_met) hit = Hit(triangle, instance, found.z, found.xy);
}

void order(inout float near, inout uint near_link, inout float far, inout uint far_link) {
    uvec2 links = near <= far ? uvec2(near_link, far_link) : uvec2(far_link, near_link);
    vec2 distances = vec2(min(near, far), max(near, far));
    near = distances.x; far = distances.y; near_link = links.x; far_link = links.y;
}

Hit nearestHit(vec3 scene_origin, vec3 scene_direction) {
    Hit hit = Hit(NONE, NONE, 1e15, vec2(0.0));
    vec3 origin = scene_origin, direction = scene_direction;
    // `link` is the one to visit. The instance that the ray is in began at `floor` on the stack.
    uint link = 0u, height = 0u, instance = NONE, floor = 0u, lane = gl_LocalInvocationIndex;
    while (link != NONE) {
        uint next = NONE;
        if ((link & LEAF_LINK) != 0u) {
            for (uint index = 0u; index <= (link & 3u); ++index) meetTriangle(((link & ~LEAF_LINK) >> 2) + index, instance, origin, direction, hit);
#if HAS_INSTANCES
        } else if ((link & INSTANCE_LINK) != 0u) {
            instance = link & ~INSTANCE_LINK;
            floor = height;
            origin = vec4(scene_origin, 1.0) * prototypeFromScene(instance);
            direction = vec4(scene_direction, 0.0) * prototypeFromScene(instance);
            next = tree_instances[instance].root.x;
#endif
        } else {
            vec3 per_run = 1.0 / mix(direction, vec3(1e-12), lessThan(abs(direction), vec3(1e-12)));
            uvec3 entry = uvec3(0, 1, 2) + 3u * uvec3(lessThan(per_run, vec3(0.0))), exit = uvec3(3, 5, 7) - entry;
#define CROSSING(sides, axis) ((tree_nodes[link].planes[sides.axis] - origin.axis) * per_run.axis)
            vec4 near = max(max(CROSSING(entry, x), CROSSING(entry, y)), max(CROSSING(entry, z), 0.0));
            vec4 far = min(min(CROSSING(exit, x), CROSSING(exit, y)), min(CROSSING(exit, z), hit.distance_m));
            uvec4 links = tree_nodes[link].links;
            near = mix(vec4(FAR), near, lessThanEqual(near, far * 1.00001));
            order(near.x, links.x, near.y, links.y);
            order(near.z, links.z, near.w, links.w);
            order(near.x, links.x, near.z, links.z);
            order(near.y, links.y, near.w, links.w);
            order(near.y, links.y, near.z, links.z);
            if (near.w < FAR && height + 2u < STACK) stacks[height++ * 64u + lane] = links.w;
            if (near.z < FAR && height + 1u < STACK) stacks[height++ * 64u + lane] = links.z;
            if (near.y < FAR && height < STACK) stacks[height++ * 64u + lane] = links.y;
            next = near.x < FAR ? links.x : NONE;
        }
        if (next == NONE && height > 0u) {
#if HAS_INSTANCES
            if (height == floor) {
                instance = NONE;
                origin = scene_origin;
                direction = scene_direction;
            }
#endif
            next = stacks[--height * 64u + lane];
        }
        link = next;
    }
    return hit;
}
