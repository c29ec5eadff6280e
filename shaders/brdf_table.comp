#version 460
// The share of even light that GGX reflects, as f0 × x + f90 × y, and that sheen does, by view cosine and roughness.
#include "include/brdf.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba16f) uniform writeonly image2D table;

const uint SAMPLES = 512u;

void main() {
    vec2 at = max(vec2(gl_GlobalInvocationID.xy) / vec2(imageSize(table) - 1), 1e-3);
    vec3 to_viewer = vec3(sqrt(1.0 - at.x * at.x), 0.0, at.x);
    vec3 sum = vec3(0.0);
    for (uint index = 0u; index < SAMPLES; ++index) {
        vec2 point = vec2((float(index) + 0.5) / float(SAMPLES), unit(index * GOLDEN_STEP));
        vec3 facet = sampleVndf(vec3(0.0, 0.0, 1.0), to_viewer, alphaOf(at.y), point);
        float fresnel = schlickWeight(saturate(dot(facet, to_viewer)));
        sum.z += PI * sheenLobe(at.y, vec3(0.0, 0.0, 1.0), to_viewer, cosineDirection(vec3(0.0, 0.0, 1.0), point));
        sum.xy += vec2(1.0 - fresnel, fresnel) * smithG2OverG1(at.x, reflect(-to_viewer, facet).z, alphaOf(at.y));
    }
    imageStore(table, ivec2(gl_GlobalInvocationID.xy), vec4(min(sum / float(SAMPLES), 1.0), 0.0));
}
