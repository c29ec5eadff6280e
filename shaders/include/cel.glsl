// Cel shading. A `style` is as `surface.glsl` has it, and with 0 each function leaves the light as it is.
#include "include/brdf.glsl"
#include "lights/filter.glsl"

#if HAS_STYLES
// The first band starts at this cosine, clear of the facets and the shadow map's errors at the terminator.
const float FIRST_BAND_COSINE = 0.1;
// Indirect light has no upper end to count bands from, so it has all of them once in this many stops.
const float INDIRECT_STOPS = 3.0;
// It is also noisy, so its bands run into each other over this share of their width.
const float INDIRECT_SOFTNESS = 0.2;
// An outline is a pixel wide for each this many rows of the picture.
const int ROWS_PER_OUTLINE_PIXEL = 360;
// It is drawn where depth jumps by this share, or where normals differ by more than this cosine.
const float OUTLINE_DEPTH_SHARE = 0.03, OUTLINE_COSINE = 0.7;

float bandsOf(uint style) { return float(style % MAX_BANDS + 1u); }

// Each band has the cosine of its middle, so a surface is as bright on average as it would have been.
float celCosine(uint style, float cosine) {
    float lit_bands = bandsOf(style) - 1.0, width = (1.0 - FIRST_BAND_COSINE) / max(lit_bands, 1.0);
    float band = min(floor((cosine - FIRST_BAND_COSINE) / width), lit_bands - 1.0);
    return style == 0u ? cosine : band < 0.0 ? 0.0 : FIRST_BAND_COSINE + (band + 0.5) * width;
}

vec3 celShadow(uint style, vec3 lit) { return style == 0u ? lit : lit * (step(0.5, maxComponent(lit)) / max(maxComponent(lit), 0.5)); }

// Rounds the brightness, and keeps the hue.
vec3 celSteps(uint style, vec3 light) {
    float stops = INDIRECT_STOPS / bandsOf(style), level = log2(max(luminance(light), 1e-20)) / stops;
    float rounded = floor(level) + smoothstep(-0.5, 0.5, (fract(level) - 0.5) / INDIRECT_SOFTNESS);
    return style == 0u ? light : light * exp2((rounded - level) * stops);
}

// A flat highlight, out to where GGX has fallen to a quarter of its peak. That disc has half of the lobe's light.
vec3 celGloss(uint style, vec4 fresnel, float alpha, vec3 normal, vec3 to_viewer, vec3 to_light) {
    float is_inside = step(length(cross(normal, normalize(to_light + to_viewer))), alpha);
    return style == 0u ? ggx(fresnel, alpha, normal, to_viewer, to_light) : fresnel.rgb * (is_inside / (8.0 * PI * alpha * alpha));
}

bool isEdgeAlong(ivec2 pixel, ivec2 axis, vec3 normal) {
    int width = max((frame.size.y + ROWS_PER_OUTLINE_PIXEL / 2) / ROWS_PER_OUTLINE_PIXEL, 1);
    ivec2 reach = min(axis * width, min(pixel, frame.size - 1 - pixel));
    // The depth buffer is linear across a plane, however steep.
    float own = texelFetch(depth, pixel, 0).r;
    float bulge = 2.0 - (texelFetch(depth, pixel - reach, 0).r + texelFetch(depth, pixel + reach, 0).r) / own;
    // Both sides of a crease draw it, so each draws half.
    reach = (reach + 1) / 2;
    float cosine = min(dot(normal, unpackSurface(imageLoad(surfaces, pixel - reach)).smooth_normal),
                       dot(normal, unpackSurface(imageLoad(surfaces, pixel + reach)).smooth_normal));
    return bulge > (cosine < OUTLINE_COSINE ? -OUTLINE_DEPTH_SHARE : OUTLINE_DEPTH_SHARE);
}

// The outline lies inside the silhouette, and along creases.
bool isOutline(uint style, ivec2 pixel, vec3 normal) {
    return style >= MAX_BANDS && (isEdgeAlong(pixel, ivec2(1, 0), normal) || isEdgeAlong(pixel, ivec2(0, 1), normal));
}
#else
#define celCosine(style, cosine) (cosine)
#define celShadow(style, lit) (lit)
#define celSteps(style, light) (light)
#define celGloss(style, fresnel, alpha, normal, to_viewer, to_light) ggx(fresnel, alpha, normal, to_viewer, to_light)
#endif
