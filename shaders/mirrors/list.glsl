// The pixels that are smooth enough for a ray, and what their rays have met.
#include "shared.glsl"
#include "include/frame.glsl"
#include "include/packing.glsl"

layout(local_size_x = 64) in;
layout(std430) readonly buffer LengthBlock { uvec4 list_length; };
layout(r32ui) uniform readonly uimage2D listed;

bool ownPixel(out ivec2 pixel) {
    uint index = gl_WorkGroupID.y * MIRROR_ROW + gl_GlobalInvocationID.x, width = uint(frame.size.x);
    uint place = min(index, list_length.w - 1u), entry = imageLoad(listed, ivec2(place % width, place / width)).x;
    pixel = ivec2(entry & 0xffffu, entry >> 16);
    return index < list_length.w;
}

// The surface that gives a pixel most of its indirect light.
struct Met {
    // Irradiance / π from its surfels.
    vec3 bounced;
    vec3 normal;
    // Along the normal, from the camera.
    float plane_m;
    // The width of a cell there, and the radius that holds half of the mirror's lobe, in pixels.
    float cell_px, lobe_px;
};

// A pixel that is not listed has zeros.
uvec4 packMet(Met met) { return uvec4(packRgbe(met.bounced), packNormal(met.normal, 12), floatBitsToUint(met.plane_m), packHalf2x16(min(vec2(met.cell_px, met.lobe_px), 1e4))); }
Met unpackMet(uvec4 bits) { return Met(unpackRgbe(bits.x), unpackNormal(bits.y, 12), uintBitsToFloat(bits.z), unpackHalf2x16(bits.w).x, unpackHalf2x16(bits.w).y); }

// A direction of Vogel's spiral.
vec2 spiralWay(float index) {
    const float GOLDEN_ANGLE = 2.399963;
    return vec2(cos(GOLDEN_ANGLE * index), sin(GOLDEN_ANGLE * index));
}
