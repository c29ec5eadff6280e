#version 460
// Blends the baked probes at the corners of an object's box for each of its vertices.
#include "include/packing.glsl"
#include "movables/runs.glsl"

layout(std430) readonly buffer BoxBlock { ProbeBox probe_boxes[]; };
// For each corner of each box, RGBE irradiance / π towards +X, -X, +Y, -Y, +Z and -Z.
layout(std430) readonly buffer LightBlock { uint probe_light[]; };
layout(std430) readonly buffer PositionBlock { float positions[]; };
layout(std430) readonly buffer NormalBlock { float normals[]; };
// As a baked vertex has it: the light on its front and its back, then their directions.
layout(std430) writeonly buffer VertexLightBlock { uvec4 vertex_light[]; };

void main() {
    VertexRun run;
    if (!ownRun(run)) return;
    uint vertex = run.first + gl_LocalInvocationIndex;
    vec3 normal = LOAD3(normals, vertex), front = vec3(0.0), back = vec3(0.0);
    vec3 at = saturate((LOAD3(positions, vertex) - probe_boxes[run.source].corner) * probe_boxes[run.source].per_metre);
    for (uint corner = 0u; corner < 8u; ++corner) {
        vec3 shares = mix(1.0 - at, at, notEqual(uvec3(corner) & uvec3(1, 2, 4), uvec3(0u)));
        for (uint axis = 0u; axis < 3u; ++axis) {
            uint side = (8u * run.source + corner) * 6u + 2u * axis + uint(normal[axis] < 0.0);
            float weight = shares.x * shares.y * shares.z * square(normal[axis]);
            front += unpackRgbe(probe_light[side]) * weight;
            back += unpackRgbe(probe_light[side ^ 1u]) * weight;
        }
    }
    vertex_light[vertex] = uvec4(packRgbe(front), packRgbe(back), packSigned(normal / 4.0, 8), packSigned(-normal / 4.0, 8));
}
