// Filtered shadows for the surfaces in the G-buffer.
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/surface.glsl"

uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;

// Half of a Poisson disc. Each tap has a twin opposite it, so that an edge stays where it is.
const vec2 POISSON_RIM[2] = vec2[](vec2(0.93, 0.33), vec2(-0.35, 0.92));
const vec4 POISSON_INSIDE[2] = vec4[](vec4(0.42, 0.66, -0.68, 0.38), vec4(0.39, 0.06, -0.09, 0.37));

float pairOfTaps(ShadowPoint point, vec2 offset) { return shadowTap(point, offset) + shadowTap(point, -offset); }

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
    return max((radius + 3.0) * texel_m, 2.0 * pixelMetres(length(position)));
}

// The way to the camera is known to be free. Going a little along it takes a point in an inner
// corner away from the wall, so that the filter does not reach the light on its other side.
vec3 filterPush(vec3 normal, vec3 to_viewer) { return normal + to_viewer * 2.0; }

float filterRadius(Light light) { return min(shadows.softness, borderOf(light)); }

float shadowAt(Light light, vec3 position, vec3 normal, vec3 to_viewer, vec3 to_light, float distance_m, float noise) {
    ShadowPoint point = locateShadow(light, position, normal, filterPush(normal, to_viewer), noise);
    float radius = filterRadius(light), taps = 4.0;
    float lit = pairOfTaps(point, POISSON_RIM[0] * radius) + pairOfTaps(point, POISSON_RIM[1] * radius);
    for (bool is_edge = lit > 0.0 && lit < taps; is_edge && taps < 12.0; taps += 2.0) {
        vec4 two = taps < 8.0 ? POISSON_INSIDE[0] : POISSON_INSIDE[1];
        lit += pairOfTaps(point, (taps == 4.0 || taps == 8.0 ? two.xy : two.zw) * radius);
    }
    float reach_m = seamReach(position, radius, point.texel_m);
    // A seam is always at the edge of a shadow. Elsewhere this would only misjudge thin things.
    lit = lit < taps && isBlockedNearby(position, to_light, min(reach_m, 0.9 * distance_m)) ? 0.0 : lit;
    // The penumbra is moved to the lit side of the edge, where it cannot lie behind a thin wall.
    return point.is_mapped ? smoothstep(0.5, 1.0, lit / taps) : 1.0;
}
