#version 460
// Copies the objects' posed vertices into the tree.
#include "shared.glsl"
#include "include/packing.glsl"

layout(local_size_x = 64) in;
layout(push_constant) uniform VertexCount { uint count; };
layout(std430) readonly buffer PositionBlock { float positions[]; };
layout(std430) readonly buffer NormalBlock { float normals[]; };
layout(std430) writeonly buffer VertexBlock { TreeVertex tree_vertices[]; };

void main() {
    uint vertex = gl_GlobalInvocationID.x, at = 3u * vertex;
    if (vertex >= count) return;
    tree_vertices[vertex].position = vec3(positions[at], positions[at + 1u], positions[at + 2u]);
    tree_vertices[vertex].normal = packSigned(vec3(normals[at], normals[at + 1u], normals[at + 2u]), 10);
}
