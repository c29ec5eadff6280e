#version 460
// Lights each pixel, in cd/m².
#include "include/ambience.glsl"
#include "include/gloss.glsl"
#include "include/meters.glsl"
#include "include/sky.glsl"
#include "lights/filter.glsl"
#include "lights/lists.glsl"
#if HAS_SIZES
#include "lights/penumbra.glsl"
#include "lights/rectangle.glsl"
#endif

layout(local_size_x = 8, local_size_y = 8) in;
layout(rg32ui) uniform readonly uimage2D glow;
#if HAS_FRESNEL
uniform sampler2D fresnel;
#endif
// Diffuse irradiance / π, and the radiance that the specular lobe sees.
layout(rg32ui) uniform readonly uimage2D indirect;
layout(rgba32ui) uniform readonly uimage2D lobes;
layout(rgba16f) uniform readonly image2D veil;
// Alpha is the depth in metres, negated where cones must not take their light from here.
layout(rgba32f) uniform writeonly image2D hdr;
layout(rgba32f) uniform writeonly image2D inspected;

// `color_of_lux` in `picture.rs` is its twin.
vec3 colorOfLux(float lux) {
    float along = clamp(log2(max(lux / MIN_LUX, 1.0)) / log2(10.0), 0.0, float(LUX_COLORS.length() - 1));
    int below = min(int(along), LUX_COLORS.length() - 2);
    return mix(LUX_COLORS[below], LUX_COLORS[below + 1], along - float(below));
}

vec3 passedShare(Light light, vec3 position, vec3 normal, vec3 own, vec3 to_light, float distance_m, float noise) {
    // Seen at a slant, a floor shows a little beyond the wall that stands on it, since vertices are snapped to a grid.
    const float SNAP_PIXELS = 1.0 / 32.0;
    vec3 to_camera = towardsCamera(position);
    position += to_camera * (SNAP_PIXELS * pixelMetres(length(position)) / max(dot(normal, to_camera), 0.02) * float(dot(normal, to_camera) > 0.0));
    vec4 sharp = shadowAt(light, position, normal, own, to_light, distance_m, noise, false);
#if HAS_SIZES
    return softShadowAt(light, position, normal, own, to_light, sharp, noise);
#else
    return sharp.rgb;
#endif
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    // Early returns would take the scalar registers that the shadows need. What is stored beyond the picture is dropped.
    float depth_m = metresFromDepth(texelFetch(depth, min(pixel, frame.size - 1), 0).r);
    bool is_lit = depth_m < FAR && all(lessThan(pixel, frame.size));
    uvec4 bits = imageLoad(surfaces, pixel);
    Surface surface = unpackSurface(bits);
#if HAS_STYLES
    uint style = takeStyle(bits, surface);
#else
    const uint style = 0u;
#endif
    uvec2 glowing = imageLoad(glow, pixel).xy;
    vec3 position = positionAt(frame.lens, pixel, is_lit ? depth_m : 1.0);
    vec3 to_camera = towardsCamera(position);
#if HAS_FRESNEL
    vec4 dielectric = texelFetch(fresnel, pixel, 0);
    dielectric.rgb *= dielectric.rgb;
#else
    vec4 dielectric = vec4(vec3(DIELECTRIC_F0), 1.0);
#endif
#if HAS_LOBES
    Lobes more = unpackLobes(imageLoad(lobes, pixel));
    // A decal may have painted a plain surface since.
    more.roughness = more.clearcoat > 0.0 || more.grain != vec3(0.0) ? more.roughness : surface.roughness;
#else
    Lobes more = plainLobes(surface.roughness);
#endif
    vec3 own = vec3(0.0);
#if IS_LAYER
    // The other side of cloth is only diffuse.
    bool is_back_side = freeWay(position, surface.flat_normal) != to_camera;
    dielectric *= float(!is_back_side);
    more = is_back_side ? plainLobes(1.0) : more;
    own = imageLoad(veil, pixel).rgb;
#endif
    Gloss gloss = glossOf(surface, style, more, dielectric, to_camera);
    float noise = pixelNoise(pixel, frame.jitter_index);

    vec3 direct = vec3(0.0), specular = vec3(0.0);
#if CULLED
    LightCursor plain = listAt(pixel, depth_m, UNSHADOWED);
    for (uint entry = is_lit ? nextLight(plain) : NO_LIGHT; entry != NO_LIGHT; entry = nextLight(plain)) {
        Light light = lightOf(entry);
        vec3 to_light;
        float distance_m;
        vec3 lux = arrivingLight(light, position, to_light, distance_m) * celCosine(style, dot(surface.normal, to_light));
        if (maxComponent(lux) <= 0.0 || dot(surface.flat_normal, to_light) <= 0.0) continue;
        direct += lux / PI;
        specular += lux * glossTowards(gloss, to_light);
    }
#endif
    LightCursor cursor = listAt(pixel, depth_m, SHADOWED);
    uint entry = is_lit ? nextLight(cursor) : NO_LIGHT;
    for (; (entry & IS_RECTANGLE) == 0u; entry = nextLight(cursor)) {
        Light light = lightOf(entry);
        vec3 to_light;
        float distance_m;
        vec3 lux = arrivingLight(light, position, to_light, distance_m) * celCosine(style, dot(surface.normal, to_light));
        if (maxComponent(lux) <= 0.0 || dot(surface.flat_normal, to_light) <= 0.0) continue;
        lux *= celShadow(style, passedShare(light, position, surface.flat_normal, own, to_light, distance_m, noise));
        direct += lux / PI;
        specular += lux * glossTowards(gloss, to_light);
    }
#if HAS_RECTANGLES
    for (; entry != NO_LIGHT; entry = nextLight(cursor)) {
        Light light = lightOf(entry);
        vec3 to_light;
        float distance_m;
        arrivingLight(light, position, to_light, distance_m);
        mat3 axes = axesAround(surface.normal);
        Outline outline = outlineOf(light, position, axes);
        vec3 lux = rectangleLux(outline);
        if (maxComponent(lux) <= 0.0 || dot(surface.flat_normal, to_light) <= 0.0) continue;
        vec3 lit = passedShare(light, position, surface.flat_normal, own, to_light, distance_m, noise);
#if HAS_STYLES
        // Its bands follow the direction to its centre.
        float cosine = max(dot(surface.normal, to_light), 1e-4);
        lit = celShadow(style, lit) * celCosine(style, cosine) / cosine;
#endif
        direct += lux * (lit / PI);
#if PBR
        specular += celSteps(style, rectangleGloss(outline, gloss.fresnel, alphaOf(roundRoughness(more)), gloss.to_viewer * axes) * gloss.gain * lit);
#endif
#if HAS_LOBES
        specular += lit * (rectangleGloss(outline, vec4(gloss.coat_share), alphaOf(more.clearcoat_roughness), gloss.to_viewer * axes) + lux * gloss.sheen_albedo / PI);
#endif
    }
#endif

#if GI_IS_TRACED
    uvec2 gathered = imageLoad(indirect, pixel).xy;
#elif GI_IS_BAKED
    uvec2 gathered = glowing.yy;
#else
    uvec2 gathered = uvec2(0u);
#endif
    vec3 tint, ambient;
    volumesAt(position, tint, ambient);
    ambient *= float(GI_IS_TRACED != 0 || GI_IS_BAKED != 0);
    vec3 gi = celSteps(style, (unpackRgbe(gathered.x) * tint + ambient) * surface.occlusion);
    vec3 albedo = surface.base_color;
#if PBR
    albedo *= (1.0 - surface.metallic) * (1.0 - maxComponent(dielectric.rgb)) * gloss.base_share;
    vec3 surroundings = unpackRgbe(gathered.y) * min(tint, 1.0) + ambient;
    specular += celSteps(style, glossOfSurroundings(gloss, gi, surroundings * surface.occlusion));
#endif
    vec3 radiance = albedo * (direct + gi) + specular + unpackRgbe(glowing.x);
    // What a volume adds must not bounce, or it could feed on itself. For that reason it never brightens a reflection.
    bool is_altered = tint != vec3(1.0) || ambient != vec3(0.0);
#if HAS_STYLES
    if (isOutline(style, pixel, surface.smooth_normal)) {
        radiance = vec3(0.0);
        is_altered = true;
    }
#endif
    bool is_sky = depth_m == FAR;
    if (is_sky) radiance = frame.sky * skySeen(-to_camera);
    imageStore(hdr, pixel, vec4(min(radiance, FAR), is_sky || surface.is_sampled_emitter || is_altered ? -depth_m : depth_m));
#if PROBED
    if (pixel == frame.probe && !is_sky) probed_lux = vec2(luminance(direct), luminance(gi)) * PI;
#endif

#ifdef INSPECT
    vec3 shown = INSPECT == OUTPUT_DIRECT ? direct
               : INSPECT == OUTPUT_GI ? gi
               : INSPECT == OUTPUT_ALBEDO ? surface.base_color
               : INSPECT == OUTPUT_NORMAL ? surface.normal * 0.5 + 0.5
               : INSPECT == OUTPUT_DEPTH ? vec3(depth_m)
               : INSPECT == OUTPUT_LUX ? colorOfLux(luminance(direct + gi) * PI)
               : specular;
    imageStore(inspected, pixel, is_sky ? vec4(0.0) : vec4(shown, 1.0));
#endif
}
