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

// A map cannot tell the edge of a roof's shadow from the foot of the wall under that roof, behind which there must be no
// penumbra. The screen can: this says whether it shows that nothing stands on the surface as far as `way` leads.
bool isOpenAlong(vec3 position, vec3 normal, vec3 way) {
    // Vertices are snapped to a grid, so a floor may show a little beyond its wall.
    const float MORE_PIXELS = 0.25;
    vec3 from = project(frame.lens, position), to = project(frame.lens, position + way);
    to.xy += (to.xy - from.xy) * (MORE_PIXELS / max(distance(to.xy, from.xy), 1e-6));
    float pixel_m = pixelMetres(from.z), rise_m = 0.3 * length(way) + pixel_m;
    bool is_open = isOnScreen(to);
    // If the way ends behind a wall's foot, so does one of the four pixels around that place.
    for (int corner = 0; corner < 4 && is_open; ++corner) {
        ivec2 pixel = clamp(ivec2(floor(to.xy - 0.5)) + ivec2(corner & 1, corner >> 1), ivec2(0), frame.size - 1);
        float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
        float height_m = dot(positionAt(frame.lens, pixel, min(depth_m, 1e9)) - position, normal);
        bool is_level = dot(unpackSurface(imageLoad(surfaces, pixel)).flat_normal, normal) > 0.95;
        // A layer does not show the opaque walls.
        is_open = depth_m == FAR ? IS_LAYER == 0 : height_m < (is_level ? rise_m : -0.1 * pixel_m);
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

// The lit share of the half of a penumbra that cannot lie behind a wall. The way to the camera is known to be free, and
// going a little along it takes a point in an inner corner clear of the other wall.
float litHalfOf(Light light, vec3 position, vec3 normal, vec3 to_light, float distance_m) {
    ShadowPoint clear = locateShadow(light, position, normal, normal + freeWay(position, normal) * 2.0, 0.0);
    bool is_blocked = isBlockedNearby(position, to_light, min(seamReach(position, filterRadius(light), clear.texel_m), 0.9 * distance_m));
    float sum = 0.0;
    for (int pair = 0; pair < 6; ++pair) {
        vec2 offset = pair < 2 ? POISSON_RIM[pair & 1] : pair < 4 ? POISSON_INSIDE[pair & 1].xy : POISSON_INSIDE[pair & 1].zw;
        sum += shadowTap(clear, offset * filterRadius(light)) + shadowTap(clear, -offset * filterRadius(light));
    }
    return float(!is_blocked) * smoothstep(0.5, 1.0, sum / 12.0);
}

// The share of a light that gets to a surface, which itself lets `own` through. Alpha has it without tints.
vec4 shadowAt(Light light, vec3 position, vec3 normal, vec3 own, vec3 to_light, float distance_m, float noise) {
    ShadowPoint point = locateShadow(light, position, normal, normal * NORMAL_PUSH_TEXELS, noise);
    vec2 towards_lit;
    vec4 taps = filteredTaps(point, filterRadius(light), towards_lit);
    float lit = taps.a;
    // As loops, these cost a software device nothing away from edges.
    bool is_open = true;
    for (bool is_edge = lit > 0.0 && lit < 1.0; is_edge; is_edge = false) {
        vec2 texels = normalize(towards_lit + 1e-6) * (filterRadius(light) + 3.0);
        vec3 along_x = cross(point.per_metre[1], normal), along_y = cross(normal, point.per_metre[0]);
        is_open = isOpenAlong(position, normal, (along_x * texels.x + along_y * texels.y) / dot(point.per_metre[0], along_x));
    }
    for (; !is_open; is_open = true) lit = litHalfOf(light, position, normal, to_light, distance_m);
    return lit * vec4(tintOfTaps(light, point, taps, own), 1.0);
}
