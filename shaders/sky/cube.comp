#version 460
// Renders the blend of a day's plates into a cube map.
#include "shared.glsl"
#include "sky/place.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform BlendBlock { SkyBlend blend; };
uniform sampler2D plate_0, plate_1, plate_2, plate_3;
layout(rgba16f) uniform writeonly imageCube cube;

vec3 directionOf(uint face, vec2 at) {
    float side = (face & 1u) == 0u ? 1.0 : -1.0;
    return normalize(face < 2u ? vec3(side, -at.y, -side * at.x) : face < 4u ? vec3(at.x, side, side * at.y) : vec3(side * at.x, -at.y, side));
}

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    ivec2 size = imageSize(cube);
    if (any(greaterThanEqual(texel.xy, size))) return;
    vec2 place = skyPlace(directionOf(uint(texel.z), (vec2(texel.xy) + 0.5) / vec2(size) * 2.0 - 1.0));
    vec4 sum = blend.even;
#define ADD(index, plate) sum += blend.weights[index] * textureLod(plate, place + vec2(blend.turns[index], 0.0), 0.0);
#if PLATES > 0
    ADD(0, plate_0)
#endif
#if PLATES > 1
    ADD(1, plate_1)
#endif
#if PLATES > 2
    ADD(2, plate_2)
#endif
#if PLATES > 3
    ADD(3, plate_3)
#endif
    imageStore(cube, texel, min(sum, 65504.0));
}
