// The shadows of a light with a size, from the map at its centre. They widen with the gap to what casts them, as in
// percentage-closer soft shadows (Fernando 2005).
#include "include/random.glsl"
#include "lights/filter.glsl"

// The atlas again, to be read without a comparison.
uniform sampler2D shadow_depths;

// A penumbra is the light's size times a spread: the gap behind a caster over the caster's distance from the light.
// A sun's size is given one metre away, so its spread is that gap.
const float MAX_LAMP_SPREAD = 3.0, MAX_SUN_SPREAD = 60.0;
// Casters are sought in rings, each this much narrower than the last.
const float RING_RATIO = 0.4;
const int RINGS = 6, PENUMBRA_PAIRS = 16;

// The spread of what shades the point of the surface's plane that lies `shift` aside as the light
// sees it. It is not positive if nothing does. The point may be on another face of the cube.
float spreadAt(Light light, vec3 position, vec3 normal, vec3 shift, out vec3 place, out ShadowPoint point) {
    vec3 to_light = light.kind == SUN ? -light.direction : light.position - position - shift;
    place = position + shift - to_light * (dot(shift, normal) / max(dot(to_light, normal), MIN_SHADOW_COSINE * length(to_light)));
    point = locateShadow(light, place, normal, normal * 1.5, 0.0);
    float depth = texelFetch(shadow_depths, clamp(ivec2(point.at.xy), ivec2(0), textureSize(shadow_depths, 0) - 1), 0).r;
    bool is_mapped = min(point.room.x, point.room.y) > 0.0 && depth > 0.0;
    return !is_mapped ? 0.0 : light.kind == SUN ? (depth - point.at.z) * light.range_m : depth / point.at.z - 1.0;
}

// `sharp` is what a point at the centre would give.
vec3 softShadowAt(Light light, vec3 position, vec3 normal, vec3 own, vec3 to_light, vec4 sharp, float noise) {
    bool is_round = light.kind != RECTANGLE, sees_centre = sharp.a > 0.5;
    mat2x3 edges = is_round ? mat2x3(axesAround(to_light)) * light.half_size.x
                            : mat2x3(light.right * light.half_size.x, cross(light.direction, light.right) * light.half_size.y);
    float max_spread = light.kind == SUN ? min(MAX_SUN_SPREAD, light.range_m) : MAX_LAMP_SPREAD, sum = 0.0, found = 0.0;
    vec3 place;
    ShadowPoint point, centre = locateShadow(light, position, normal, vec3(0.0), 0.0);
    for (int tap = hasSize(light) ? 4 * RINGS : -1; tap >= 0; --tap) {
        float ring = tap < 4 * RINGS ? max_spread * pow(RING_RATIO, float(tap / 4)) : 0.0;
        float spread = spreadAt(light, position, normal, edges * onCircle(0.25 * (float(tap) + noise) + 0.1 * float(tap / 4)) * ring, place, point);
        // What lies much farther aside than its own penumbra reaches, such as the next wall, shades nothing here.
        bool is_caster = spread > ring * RING_RATIO * RING_RATIO;
        sum += is_caster ? min(spread, max_spread) : 0.0;
        found += float(is_caster);
    }
    float spread = sum / max(found, 1.0), width_m = spread * length(vec2(length(edges[0]), is_round ? 0.0 : light.half_size.y));
    float softness = smoothstep(1.0, 2.0, width_m / ((shadows.softness + 0.5) * centre.texel_m));
    vec4 lit = vec4(0.0);
    vec3 towards_lit = vec3(0.0);
    for (int tap = softness > 0.0 ? 0 : 2 * PENUMBRA_PAIRS; tap < 2 * PENUMBRA_PAIRS; ++tap) {
        // In opposite pairs, so that behind a wall at least half are shaded.
        vec2 at = vec2((float(tap / 2) + noise) / float(PENUMBRA_PAIRS), fract(float(tap / 2) * 0.618034 + 7.0 * noise));
        at = (is_round ? onCircle(0.5 * at.y) * sqrt(at.x) : vec2(at.x, 2.0 * at.y - 1.0)) * (tap % 2 == 0 ? spread : -spread);
        // Where the centre is in sight, a surface counts only if it lies between here and the light.
        float min_spread = 0.5 * float(sees_centre) * max(abs(at.x), abs(at.y));
        float is_lit = float(spreadAt(light, position, normal, edges * at, place, point) <= min_spread);
        lit += vec4(tintedTap(point, vec2(0.0)).rgb, 1.0) * is_lit;
        towards_lit += (place - position) * (is_lit - 0.5);
    }
    float soft = lit.a / float(2 * PENUMBRA_PAIRS);
    // The mean of the lit taps lies less than half as far out as the last of them.
    vec3 way = normalize(towards_lit + 1e-12) * (width_m / max(dot(normal, to_light), MIN_SHADOW_COSINE) + 3.0 * centre.texel_m);
    bool is_open = true;
    for (float share = softness > 0.0 ? 1.0 : 0.0; share > 0.0 && is_open; share -= 0.5) is_open = isOpenAlong(position, normal, share * way, false, true);
    soft = is_open ? soft : sees_centre ? max(2.0 * soft - 1.0, 0.0) : 0.0;
    return mix(sharp.rgb, soft * tintOfTaps(light, centre, lit, own), softness);
}
