// Filtered shadows for the surfaces in the G-buffer.
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/surface.glsl"

uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;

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

// How far behind a wall a filter of `radius` texels may find light.
float seamReach(vec3 position, float radius, float texel_m) {
    return max((radius + 3.0) * texel_m, 2.0 * frame.pixel_angle * length(position));
}

float shadowAt(Light light, vec3 position, vec3 normal, vec3 to_viewer, vec3 to_light, float distance_m, float noise) {
    // The way to the camera is known to be free. Going a little along it takes a point in an inner
    // corner away from the wall, so that the filter does not reach the light on its other side.
    ShadowPoint point = locateShadow(light, position, normal, normal + to_viewer * 2.0, noise);
    float radius = min(shadows.softness, borderOf(light)), lit = 0.0, taps = 0.0;
    for (int pair = 0; pair < POISSON_DISC.length(); pair += 2) {
        vec2 a = POISSON_DISC[pair] * radius, b = POISSON_DISC[pair + 1] * radius;
        lit += shadowTap(point, a) + shadowTap(point, -a) + shadowTap(point, b) + shadowTap(point, -b);
        taps += 4.0;
        if (lit == 0.0 || lit == taps) break;
    }
    float reach_m = seamReach(position, radius, point.texel_m);
    // A seam is always at the edge of a shadow. Elsewhere this would only misjudge thin things.
    lit = lit < taps && isBlockedNearby(position, to_light, min(reach_m, 0.9 * distance_m)) ? 0.0 : lit;
    // The penumbra is moved to the lit side of the edge, where it cannot lie behind a thin wall.
    return point.is_mapped ? smoothstep(0.5, 1.0, lit / taps) : 1.0;
}
