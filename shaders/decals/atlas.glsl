// Anisotropic, trilinear lookups in the atlases that `atlas.rs` lays out.
#include "shared.glsl"

uniform sampler2D color_atlas;
uniform sampler2D data_atlas;
// A corner and a size in texels. The mips of a map follow each other.
layout(std430) readonly buffer SheetBlock { vec4 sheets[]; };

// As many as material textures get.
const float MAX_TAPS = 8.0;

// A place on the maps, and how it changes from one pixel to the next.
struct Footprint {
    vec2 uv;
    vec2 per_column;
    vec2 per_row;
};

// A row of lookups along a footprint's longer axis, in two mips.
struct Taps {
    int count;
    vec2 first;
    vec2 stride;
    vec4 fine;
    vec4 coarse;
    float coarse_share;
};

// `first` is the sheet of a map's largest mip.
Taps tapsFor(uint first, Footprint at) {
    vec2 size = sheets[first].zw;
    vec2 texels = vec2(length(at.per_column * size), length(at.per_row * size));
    float longer = max(texels.x, texels.y), shorter = max(min(texels.x, texels.y), 1.0);
    float count = clamp(round(longer / shorter), 1.0, MAX_TAPS);
    float last_mip = float(findMSB(int(max(size.x, size.y))));
    float mip = min(log2(max(shorter, longer / count)), last_mip);
    vec2 stride = (texels.x > texels.y ? at.per_column : at.per_row) / count;
    return Taps(int(count), at.uv - stride * (0.5 * (count - 1.0)), stride,
                sheets[first + uint(mip)], sheets[first + uint(ceil(mip))], fract(mip));
}

// Half a texel short of its edges, a bilinear lookup takes nothing from the next sheet.
vec2 inSheet(vec4 sheet, vec2 uv) { return sheet.xy + clamp(uv * sheet.zw, vec2(0.5), sheet.zw - 0.5); }

// Defines a function that looks a map up in an atlas. NO_SHEET is white.
#define LOOKUP(name, atlas) vec4 name(uint map, Footprint at) { \
    if (map == NO_SHEET) return vec4(1.0); \
    Taps taps = tapsFor(map, at); \
    vec2 per_texel = 1.0 / vec2(textureSize(atlas, 0)); \
    vec4 sum = vec4(0.0); \
    int tap = 0; \
    do { \
        vec2 uv = taps.first + taps.stride * float(tap); \
        sum += mix(textureLod(atlas, inSheet(taps.fine, uv) * per_texel, 0.0), \
                   textureLod(atlas, inSheet(taps.coarse, uv) * per_texel, 0.0), taps.coarse_share); \
    } while (++tap < taps.count); \
    return sum / float(taps.count); }

LOOKUP(colorAt, color_atlas)
LOOKUP(dataAt, data_atlas)
