#version 460
// Gives a quad its picture, and fades it out before the opaque surfaces. The colour is premultiplied.
#include "include/frame.glsl"
#include "transparency/veil.glsl"

uniform sampler2D depth;
uniform sampler2D puffs;
#if HAS_PICTURES
uniform sampler2D pictures;
#endif

layout(location = 0) in vec3 place;
layout(location = 1) in vec4 color;
layout(location = 2) in vec3 haze;
layout(location = 3) flat in vec4 lean_hardness_width;
layout(location = 4) flat in uint look;
layout(location = 0) out vec4 blended;
#if HAS_VEILS
uniform usampler2D veils;
// What lies behind the nearest see-through surface.
layout(location = 1) out vec4 veiled;
#endif

// Where to look in a row of tiles, and in which mip. It keeps half a texel clear of the next tile.
vec3 inAtlas(uint tile, float tiles, float side) {
    float mip = clamp(log2(side) - lean_hardness_width.w, 0.0, log2(side)), margin = 0.5 * exp2(ceil(mip)) / side;
    return vec3((float(tile) + clamp(0.5 + 0.5 * place.x, margin, 1.0 - margin)) / tiles, 0.5 - 0.5 * place.y, mip);
}

void main() {
    // The way that its surface faces, across and along.
    vec2 facing = vec2(place.x, look == STREAK_LOOK ? max(place.y, 0.0) : place.y);
    vec4 texel = vec4(square(max(1.0 - dot(facing, facing), 0.0)));
    if (look >= PUFF_LOOK && look < PICTURE_LOOK) {
        vec3 at = inAtlas(look - PUFF_LOOK, float(PUFF_COUNT), float(PUFF_SIDE));
        vec4 puff = textureLod(puffs, at.xy, at.z);
        facing = (puff.xy - 0.5) * vec2(2.0, -2.0);
        texel = puff.aaaa;
    }
#if HAS_PICTURES
    if (look >= PICTURE_LOOK) {
        ivec2 size = textureSize(pictures, 0);
        vec3 at = inAtlas(look - PICTURE_LOOK, float(size.x / size.y), float(size.y));
        facing = vec2(0.0);
        texel = textureLod(pictures, at.xy, at.z);
    }
#endif
    // The side towards the light gains what the other loses.
    texel.rgb *= max(1.0 + dot(facing, lean_hardness_width.xy), 0.0);
    float room_m = metresFromDepth(texelFetch(depth, ivec2(gl_FragCoord.xy), 0).r) - place.z;
    blended = color * texel * saturate(min(room_m, 1e9) * lean_hardness_width.z);
    blended.rgb += haze * blended.a;
#if HAS_VEILS
    veiled = place.z > metresFromDepth(unpackVeils(texelFetch(veils, ivec2(gl_FragCoord.xy), 0)).depth) ? blended : vec4(0.0);
    blended -= veiled;
#endif
}
