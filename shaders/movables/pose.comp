#version 460
// Morphs, skins and places the vertices of movable objects.
#include "include/math.glsl"
#include "movables/runs.glsl"

layout(std430) readonly buffer RestBlock { RestVertex rest_vertices[]; };
// For each vertex of each morph, what it adds to the position and to the normal.
layout(std430) readonly buffer OffsetBlock { float morph_offsets[]; };
layout(std430) readonly buffer WeightBlock { float morph_weights[]; };
// The rows of scene_from_object.
layout(std430) readonly buffer JointBlock { mat3x4 joints[]; };
layout(std430) buffer PositionBlock { float positions[]; };
layout(std430) writeonly buffer NormalBlock { float normals[]; };
// The way back to where the vertex was a frame ago, then -1 if it is mirrored and 1 if not.
layout(std430) writeonly buffer MotionBlock { vec4 motions[]; };

void main() {
    VertexRun run;
    if (!ownRun(run)) return;
    uint vertex = run.first + gl_LocalInvocationIndex;
    RestVertex rest = rest_vertices[vertex];
    for (uint morph = 0u; morph < run.morph_count; ++morph) {
        uint offset = run.first_offset + gl_LocalInvocationIndex + morph * run.morph_stride;
        float weight = morph_weights[run.first_weight + morph];
        rest.position += LOAD3(morph_offsets, 2u * offset) * weight;
        rest.normal += LOAD3(morph_offsets, 2u * offset + 1u) * weight;
    }
    mat3x4 rows = joints[run.source + rest.joints.x] * rest.weights.x;
#if SKINNED
    rows += joints[run.source + rest.joints.y] * rest.weights.y + joints[run.source + rest.joints.z] * rest.weights.z
          + joints[run.source + rest.joints.w] * rest.weights.w;
#endif
    vec3 position = vec4(rest.position, 1.0) * rows;
    // The cofactors are the inverse transpose times the determinant, and exist for any scale.
    mat3 cofactors = mat3(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    float side = dot(rows[0].xyz, cofactors[0]) < 0.0 ? -1.0 : 1.0;
    vec3 normal = rest.normal * cofactors * side;
    normal = maxComponent(abs(normal)) > 1e-30 ? normalize(normal / maxComponent(abs(normal))) : vec3(0.0);

    motions[vertex] = vec4(is_first != 0u ? vec3(0.0) : LOAD3(positions, vertex) - position, side);
    STORE3(positions, vertex, position)
    STORE3(normals, vertex, normal)
}
