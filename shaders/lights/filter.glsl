// Filtered shadows for the surfaces in the G-buffer.
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/surface.glsl"

uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;

// Half of a Poisson disc. Each tap has a twin opposite it, so that an edge stays where it is.
const vec2 POISSON_RIM[2] = vec2[](vec2(0.93, 0.33), vec2(-0.35, 0.92));
const vec4 POISSON_INSIDE[2] = vec4[](vec4(0.42, 0.66, -0.68, 0.38), vec4(0.39, 0.06, -0.09, 0.37));

// Enough to keep a curved surface clear of its own map.
const float NORMAL_PUSH_TEXELS = 0.75;

// `towards_lit` gathers which way the light is stronger.
vec4 pairOfTaps(ShadowPoint point, vec2 offset, inout vec2 towards_lit) {
    vec4 first = tintedTap(point, offset), second = tintedTap(point, -offset);
    towards_lit += offset * (first.a - second.a);
    return first + second;
}

// How far behind a wall a filter of `radius` texels may find light.
float seamReach(vec3 position, float radius, float texel_m) {
    return max((radius + 3.0) * texel_m, 2.0 * pixelMetres(length(position)));
}

// A map cannot tell the edge of a roof's shadow from the foot of the wall under that roof, behind which there must be no
// light. The screen can: this says whether it shows that nothing stands in a `way`, which runs along the surface or `to_light`.
bool isOpenAlong(vec3 position, vec3 normal, vec3 way, bool to_light, bool is_asked) {
    // Vertices are snapped to a grid, so a floor may show a little beyond its wall.
    const float MORE_PIXELS = 0.25;
    vec3 from = project(frame.lens, position), to = project(frame.lens, position + way);
    to.xy += to_light ? vec2(0.0) : (to.xy - from.xy) * (MORE_PIXELS / max(distance(to.xy, from.xy), 1e-6)) - 0.5;
    float pixel_m = pixelMetres(from.z), way_m = length(way);
    bool is_open = !is_asked || to_light || isOnScreen(to + vec3(0.5, 0.5, 0.0));
    // If a way along the surface ends behind a wall's foot, so does one of the four pixels around that place.
    for (int corner = !is_asked ? -1 : to_light ? 0 : 3; corner >= 0 && is_open; --corner) {
        ivec2 pixel = clamp(ivec2(floor(to.xy)) + ivec2(corner & 1, corner >> 1), ivec2(0), frame.size - 1);
        float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
        vec3 found = positionAt(frame.lens, pixel, min(depth_m, 1e9)) - position;
        vec3 facing = unpackSurface(imageLoad(surfaces, pixel)).flat_normal;
        bool is_wall = dot(facing, way) < 0.0 && dot(way - found, facing) < 0.0 && dot(found, facing) < 0.25 * way_m && distance(way, found) < 8.0 * way_m;
        float max_height_m = dot(facing, normal) > 0.95 ? 0.3 * way_m + pixel_m : -0.1 * pixel_m;
        // A layer does not show the opaque walls.
        is_open = to_light ? !is_wall : depth_m == FAR ? IS_LAYER == 0 : dot(found, normal) < max_height_m;
    }
    return is_open;
}

float filterRadius(Light light) { return min(shadows.softness, borderOf(light)); }

// The mean of tinted taps: four, and eight more at the edge of a shadow.
vec4 filteredTaps(ShadowPoint point, float radius, out vec2 towards_lit) {
    float taps = 4.0;
    towards_lit = vec2(0.0);
    vec4 sum = pairOfTaps(point, POISSON_RIM[0] * radius, towards_lit) + pairOfTaps(point, POISSON_RIM[1] * radius, towards_lit);
    for (bool is_edge = sum.a > 0.0 && sum.a < taps; is_edge && taps < 12.0; taps += 2.0) {
        vec4 two = taps < 8.0 ? POISSON_INSIDE[0] : POISSON_INSIDE[1];
        sum += pairOfTaps(point, (taps == 4.0 || taps == 8.0 ? two.xy : two.zw) * radius, towards_lit);
    }
    return sum / taps;
}

// The share of a light that gets to a surface, which itself lets `own` through. Alpha has it without tints.
//
// Where a penumbra may lie behind a wall, a second round `is_wary`, and keeps only its lit half. The way to the camera is
// known to be free, and going a little along it takes a point in an inner corner clear of the other wall. Both rounds share
// one loop, since a software device runs all code at least once.
vec4 shadowAt(Light light, vec3 position, vec3 normal, vec3 own, vec3 to_light, float distance_m, float noise, bool is_wary) {
    vec4 passed;
    for (int left = is_wary ? 1 : 2; left > 0; --left) {
        is_wary = left == 1;
        vec3 push = is_wary ? normal + freeWay(position, normal) * 2.0 : normal * NORMAL_PUSH_TEXELS;
        ShadowPoint point = locateShadow(light, position, normal, push, is_wary ? 0.0 : noise);
        vec2 towards_lit;
        vec4 taps = filteredTaps(point, filterRadius(light), towards_lit);
        vec2 texels = normalize(towards_lit + 1e-6) * (filterRadius(light) + 3.0);
        vec3 along_x = cross(point.per_metre[1], normal), along_y = cross(normal, point.per_metre[0]);
        vec3 way = is_wary ? to_light * min(seamReach(position, filterRadius(light), point.texel_m), 0.9 * distance_m)
                           : (along_x * texels.x + along_y * texels.y) / dot(point.per_metre[0], along_x);
        passed = vec4(tintOfTaps(light, point, taps, own), 1.0) * (is_wary ? smoothstep(0.5, 1.0, taps.a) : taps.a);
        bool is_open = isOpenAlong(position, normal, way, is_wary, taps.a > 0.0 && (is_wary || taps.a < 1.0));
        passed *= float(is_open);
        left = is_open ? 0 : left;
    }
    return passed;
}
