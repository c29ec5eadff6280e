#version 460
// Four corners for each quad, in the sorted order.
#include "include/ambience.glsl"
#include "include/frame.glsl"
#include "particles/order.glsl"

layout(std430) readonly buffer OrderBlock { uvec2 order[]; };
layout(std430) readonly buffer QuadBlock { ParticleQuad quads[]; };

// Across and along from -1 to 1, then the depth in metres.
layout(location = 0) out vec3 place;
layout(location = 1) out vec4 color;
// What the fog before it adds for all that it covers.
layout(location = 2) out vec3 haze;
// The moment, the fade for each metre before a surface, and the log2 of its width in pixels.
layout(location = 3) flat out vec4 lean_hardness_width;
layout(location = 4) flat out uint look;

void main() {
    uvec2 entry = order[gl_VertexIndex >> 2];
    ParticleQuad quad = quads[entry.y];
    bool is_head = (gl_VertexIndex & 2) == 0;
    float across = (gl_VertexIndex & 1) == 0 ? -1.0 : 1.0;
    vec3 position = is_head ? quad.head + quad.head_side * across : quad.tail + quad.tail_side * across;
    gl_Position = entry.x == HIDDEN ? vec4(0.0, 0.0, -1.0, 1.0) : frame.clip_from_relative * vec4(position, 1.0);
    place = vec3(across, is_head ? quad.head_along : quad.tail_along, dot(position, frame.lens.forward));
    color = vec4(quad.radiance, quad.coverage) * (is_head ? quad.head_weight : quad.tail_weight);
    haze = vec3(0.0);
#if HAS_FOG
    float clearness = clearnessTo(0.5 * (quad.head + quad.tail));
    color.rgb *= clearness;
    haze = fogRadiance(project(frame.lens, 0.5 * (quad.head + quad.tail)).xy / vec2(frame.size)) * (1.0 - clearness);
#endif
    float pixels = 2.0 * length(quad.head_side) / pixelMetres(max(dot(quad.head, frame.lens.forward), NEAR_M));
    lean_hardness_width = vec4(quad.moment, 1.0 / max(quad.softness_m, 1e-6), log2(pixels));
    look = quad.look;
}
