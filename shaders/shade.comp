#version 460
// Lights each pixel, in cd/m².
#include "include/brdf.glsl"
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/surface.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rg32ui) uniform readonly uimage2D glow;
// Diffuse irradiance / π, and the radiance that the specular lobe sees.
layout(rg32ui) uniform readonly uimage2D indirect;
uniform sampler2D brdf_table;
layout(rgba32ui) uniform readonly uimage2D light_masks;
// Alpha is the depth in metres, negated where cones must not take their light from here.
layout(rgba32f) uniform writeonly image2D hdr;
layout(rgba32f) uniform writeonly image2D inspected;

// A Poisson disc, in opposite pairs so that an edge stays where it is. The first two pairs are the rim.
const vec2 POISSON_DISC[6] = vec2[](vec2(0.93, 0.33), vec2(-0.35, 0.92), vec2(0.42, 0.66), vec2(-0.68, 0.38),
                                    vec2(0.39, 0.06), vec2(-0.09, 0.37));

// Whether the screen shows a surface within a few texels on the way to the light. A shadow map
// cannot tell, and would light the seam where a thin wall meets another.
bool isBlockedNearby(vec3 position, vec3 to_light, float reach_m) {
    vec3 ahead = position + to_light * reach_m;
    ivec2 pixel = clamp(ivec2(project(frame.lens, ahead).xy), ivec2(0), frame.size - 1);
    vec3 found = positionAt(frame.lens, pixel, min(metresFromDepth(texelFetch(depth, pixel, 0).r), 1e9));
    vec3 normal = unpackSurface(imageLoad(surfaces, pixel)).flat_normal;
    return dot(normal, to_light) < 0.0 && dot(ahead - found, normal) < 0.0 && dot(position - found, normal) > -0.25 * reach_m
        && distance(ahead, found) < 8.0 * reach_m;
}

float shadowAt(Light light, vec3 position, vec3 normal, vec3 to_viewer, vec3 to_light, float distance_m, float noise) {
    // The way to the camera is known to be free. Going a little along it takes a point in an inner
    // corner away from the wall, so that the filter does not reach the light on its other side.
    ShadowPoint point = locateShadow(light, position, normal, normal + to_viewer * 2.0, noise);
    float lit = 0.0, taps = 0.0;
    for (int pair = 0; pair < POISSON_DISC.length(); pair += 2) {
        vec2 a = POISSON_DISC[pair] * shadows.softness, b = POISSON_DISC[pair + 1] * shadows.softness;
        lit += shadowTap(point, a) + shadowTap(point, -a) + shadowTap(point, b) + shadowTap(point, -b);
        taps += 4.0;
        if (lit == 0.0 || lit == taps) break;
    }
    float reach_m = max((shadows.softness + 3.0) * point.texel_m, 2.0 * frame.pixel_angle * length(position));
    // A seam is always at the edge of a shadow. Elsewhere this would only misjudge thin things.
    lit = lit < taps && isBlockedNearby(position, to_light, min(reach_m, 0.9 * distance_m)) ? 0.0 : lit;
    // The penumbra is moved to the lit side of the edge, where it cannot lie behind a thin wall.
    return point.is_mapped ? smoothstep(0.5, 1.0, lit / taps) : 1.0;
}

// The first light from `index` on whose bit is set. Those beyond the mask always count.
uint nextMarked(uvec4 mask, uint index) {
    uvec4 first = uvec4(0, 32, 64, 96);
    uvec4 passed = min(max(uvec4(index), first) - first, 32u);
    uvec4 left = mix(mask >> passed << passed, uvec4(0u), equal(passed, uvec4(32u)));
    uvec4 found = mix(first + uvec4(findLSB(left)), uvec4(max(index, 128u)), equal(left, uvec4(0u)));
    return min(min(found.x, found.y), min(found.z, found.w));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
    if (depth_m == FAR) {
        imageStore(hdr, pixel, vec4(frame.sky, -FAR));
#ifdef INSPECT
        imageStore(inspected, pixel, vec4(0.0));
#endif
        return;
    }
    Surface surface = unpackSurface(imageLoad(surfaces, pixel));
    uvec2 glowing = imageLoad(glow, pixel).xy;
    vec3 position = positionAt(frame.lens, pixel, depth_m);
    vec3 to_camera = normalize(-position), to_viewer = raisedView(surface.normal, to_camera);
    vec3 f0 = mix(vec3(DIELECTRIC_F0), surface.base_color, surface.metallic);
    float noise = pixelNoise(pixel, frame.jitter_index);

    vec3 direct = vec3(0.0), specular = vec3(0.0);
#if CULLED
    uvec4 mask = imageLoad(light_masks, pixel / LIGHT_TILE);
#define NEXT_LIGHT(index) nextMarked(mask, index)
#else
#define NEXT_LIGHT(index) (index)
#endif
    for (uint index = NEXT_LIGHT(0u); index < shadows.light_count; index = NEXT_LIGHT(index + 1u)) {
        vec3 to_light;
        float distance_m;
        vec3 lux = arrivingLight(lights[index], position, to_light, distance_m) * dot(surface.normal, to_light);
        if (most(lux) <= 0.0 || dot(surface.flat_normal, to_light) <= 0.0) continue;
        lux *= shadowAt(lights[index], position, surface.flat_normal, to_camera, to_light, distance_m, noise);
        direct += lux / PI;
#if PBR
        specular += lux * ggx(f0, alphaOf(surface.roughness), surface.normal, to_viewer, to_light);
#endif
    }

#if INDIRECT == INDIRECT_TRACED
    uvec2 gathered = imageLoad(indirect, pixel).xy;
#elif INDIRECT == INDIRECT_BAKED
    uvec2 gathered = glowing.yy;
#else
    uvec2 gathered = uvec2(0u);
#endif
    vec3 gi = unpackRgbe(gathered.x) * surface.occlusion;
    vec3 albedo = surface.base_color;
#if PBR
    albedo *= (1.0 - surface.metallic) * (1.0 - DIELECTRIC_F0);
    vec2 reflected = textureLod(brdf_table, vec2(dot(surface.normal, to_viewer), surface.roughness), 0.0).xy;
    specular += unpackRgbe(gathered.y) * (f0 * reflected.x + reflected.y) * surface.occlusion;
#endif
    vec3 radiance = albedo * (direct + gi) + specular + unpackRgbe(glowing.x);
    imageStore(hdr, pixel, vec4(min(radiance, FAR), surface.is_lamp ? -depth_m : depth_m));

#ifdef INSPECT
    vec3 shown = INSPECT == OUTPUT_DIRECT ? direct
               : INSPECT == OUTPUT_GI ? gi
               : INSPECT == OUTPUT_ALBEDO ? surface.base_color
               : INSPECT == OUTPUT_NORMAL ? surface.normal * 0.5 + 0.5
               : INSPECT == OUTPUT_DEPTH ? vec3(depth_m)
               : specular;
    imageStore(inspected, pixel, vec4(shown, 1.0));
#endif
}
