// What the G-buffer holds for a pixel.
#include "include/packing.glsl"

struct Surface {
    vec3 base_color;
    float metallic;
    // With the normal map.
    vec3 normal;
    float roughness;
    // Blended from the vertices.
    vec3 smooth_normal;
    float occlusion;
    // Of the triangle's plane, towards the camera.
    vec3 flat_normal;
    // Its emission is sampled by next-event estimation.
    bool is_sampled_emitter;
};

uvec4 packSurface(Surface surface) {
    return uvec4(packUnorm4x8(vec4(sqrt(surface.base_color), surface.metallic)),
                 packNormal(surface.normal, 12) | packTopByte(surface.roughness),
                 packNormal(surface.smooth_normal, 12) | packTopByte(surface.occlusion),
                 packNormal(surface.flat_normal, 15) | uint(surface.is_sampled_emitter) << 31);
}

Surface unpackSurface(uvec4 bits) {
    vec4 color = unpackUnorm4x8(bits.x);
    return Surface(color.rgb * color.rgb, color.a,
                   unpackNormal(bits.y, 12), unpackTopByte(bits.y),
                   unpackNormal(bits.z, 12), unpackTopByte(bits.z),
                   unpackNormal(bits.w, 15), bits.w >> 31 != 0u);
}

// A cel style is its bands less one, plus MAX_BANDS if it has an outline. It takes the low half of the
// occlusion's byte, which a spare bit says, so that it needs no target of its own.
const uint STYLED_BIT = 1u << 30;

uvec4 withStyle(uvec4 bits, uint style) {
    return uvec4(bits.xy, bitfieldInsert(bits.z, style, 24, 4), bits.w | STYLED_BIT);
}

// Returns 0 for a surface with no style, and mends the occlusion of one that has.
uint takeStyle(uvec4 bits, inout Surface surface) {
    bool is_styled = (bits.w & STYLED_BIT) != 0u;
    surface.occlusion = is_styled ? float(bits.z >> 28) / 15.0 : surface.occlusion;
    return is_styled ? bits.z >> 24 & 15u : 0u;
}

// Light from a hemisphere is kept as its irradiance and a directional moment: the part of
// ∫ L ω dω / ∫ L cos θ dω that runs along the surface. This is the factor for a tilted normal.
// Its limits keep noise in the moment from turning a pixel black or white.
float tiltFactor(vec3 moment, vec3 normal, vec3 tilted) {
    // What the tilt loses of this hemisphere it gains of the one below, taken to be half as bright.
    return clamp(0.75 + 0.25 * dot(normal, tilted) + dot(moment, tilted), 0.25, 2.5);
}
