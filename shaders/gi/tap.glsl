// A texel of the reduced-resolution light, packed so that a filter needs one fetch for it.
#include "include/frame.glsl"
#include "include/surface.glsl"

// Moments are stored up to this length, and blur up to this factor.
const float MAX_MOMENT = 4.0, MAX_BLUR = 4.0;

// Which pixel along each side of its block a texel usually stands for.
const int USUAL_PIXEL = (BLOCK - 1) / 2;

struct Tap {
    // 0 where the sky is seen.
    float depth_m;
    vec3 normal;
    // The pixel that the texel stands for.
    ivec2 pixel;
    vec3 light;
    vec3 moment;
    // How much wider than usual a filter should be here. It is 0 if the texel has no light yet.
    float blur;
};

uvec4 packTap(Tap tap, ivec2 texel) {
    uvec2 corner = uvec2(tap.pixel - texel * BLOCK);
    return uvec4(floatBitsToUint(tap.depth_m), packSigned(tap.normal, 9) | corner.x << 28 | corner.y << 30,
                 packRgbe(tap.light), packSigned(tap.moment / MAX_MOMENT, 8) | packTopByte(tap.blur / MAX_BLUR));
}

Tap unpackTap(uvec4 bits, ivec2 texel) {
    return Tap(uintBitsToFloat(bits.x), unpackSigned(bits.y, 9), texel * BLOCK + ivec2(bits.y >> 28 & 3u, bits.y >> 30),
               unpackRgbe(bits.z), unpackSigned(bits.w, 8) * MAX_MOMENT, unpackTopByte(bits.w) * MAX_BLUR);
}

// Larger texels have just as much noise but more detail to lose, so they are blurred over fewer.
float blurForTexels() {
    const float USUAL_ANGLE = 0.003;
    return sqrt(min(USUAL_ANGLE / (frame.pixel_angle * BLOCK), 2.0));
}

ivec2 tapCount() { return (frame.size + BLOCK - 1) / BLOCK; }

struct Tolerance {
    // The sine of the angle by which a tap may lie off the plane, and how much that grows where the plane and the normal
    // differ. The surface is curved there, and its facets must not show.
    float sine, per_curve;
    // At 1, a tap that is turned by 23° counts half. That angle shrinks with the root of this.
    float strictness;
};

// From 1 for a tap on the same smooth surface, to nearly 0 for one that lies off the plane or faces another way. The plane
// is the triangle's, and the facing the vertices'.
float likeness(vec3 position, vec3 plane, vec3 normal, float pixel_m, vec3 other_position, vec3 other_normal, Tolerance tolerance) {
    float tolerated_sine = tolerance.sine + tolerance.per_curve * distance(plane, normal);
    vec3 offset = other_position - position;
    float off_plane = square(dot(offset, plane)) / (square(tolerated_sine) * dot(offset, offset) + square(0.5 * pixel_m));
    float facing = saturate(1.0 - tolerance.strictness * (1.0 - dot(normal, other_normal)));
    return square(square(square(facing))) / (1.0 + off_plane * off_plane);
}
