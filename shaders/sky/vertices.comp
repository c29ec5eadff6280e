#version 460
// Puts the baked light of each vertex together under the present sky. `Bake::vertex_light` is its twin.
#include "shared.glsl"
#include "include/math.glsl"
#include "include/packing.glsl"

layout(local_size_x = 64) in;
layout(push_constant) uniform SkyBlock { vec3 sky; uint vertex_count; };
// For each side: the lamps' light, the sky's, and their directions.
layout(std430) readonly buffer PartBlock { uvec4 vertex_parts[]; };
layout(std430) writeonly buffer LightBlock { uvec4 vertex_light[]; };

uvec2 lightOf(uvec4 parts) {
    vec3 from_sky = unpackRgbe(parts.y) * sky, sum = unpackRgbe(parts.x) + from_sky;
    float sky_share = shareOf(luminance(from_sky), sum);
    return uvec2(packRgbe(sum), packSigned(mix(unpackSigned(parts.z, 8), unpackSigned(parts.w, 8), sky_share), 8));
}

void main() {
    uint vertex = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
    if (vertex >= vertex_count) return;
    uvec2 front = lightOf(vertex_parts[2u * vertex]), back = lightOf(vertex_parts[2u * vertex + 1u]);
    vertex_light[vertex] = uvec4(front.x, back.x, front.y, back.y);
}
