// The shadows of a rectangle, from the map at its centre. They widen with the gap to what casts them, as in
// percentage-closer soft shadows (Fernando 2005).
#include "include/random.glsl"
#include "lights/filter.glsl"

// The atlas again, to be read without a comparison.
uniform sampler2D shadow_depths;

// A penumbra is the light's size times a spread: the gap behind a caster over the caster's distance from the light.
const float MAX_SPREAD = 1.0;
// Casters are sought in four rings, each this much narrower than the last.
const float RING_RATIO = 0.4;
const int PENUMBRA_PAIRS = 12;

// The spread of what shades the point of the surface's plane that lies `shift` aside as the light
// sees it. It is not positive if nothing does. The point may be on another face of the cube.
float spreadAt(Light light, vec3 position, vec3 normal, vec3 shift) {
    float light_height = max(dot(light.position - position, normal), 1e-6);
    float height = min(dot(shift, normal), 0.5 * light_height);
    vec3 place = mix(position + shift, light.position, height / (height - light_height));
    ShadowPoint point = locateShadow(light, place, normal, normal * 1.5, 0.0);
    ivec2 texel = clamp(ivec2(point.at.xy), ivec2(0), textureSize(shadow_depths, 0) - 1);
    return texelFetch(shadow_depths, texel, 0).r / point.at.z - 1.0;
}

// `sharp` is the shadow that a point at the centre would cast.
float softShadowAt(Light light, vec3 position, vec3 normal, vec3 to_light, float sharp, float noise) {
    mat2x3 edges = mat2x3(light.right * light.half_size.x, cross(light.direction, light.right) * light.half_size.y);
    float sum = 0.0, found = 0.0;
    for (int tap = 0; tap <= 16; ++tap) {
        float ring = tap < 16 ? MAX_SPREAD * pow(RING_RATIO, float(tap / 4)) : 0.0;
        float spread = spreadAt(light, position, normal, edges * onCircle(0.25 * (float(tap) + noise) + 0.1 * float(tap / 4)) * ring);
        // What lies much farther aside than its own penumbra reaches, such as the next wall, shades nothing here.
        bool is_caster = spread > ring * RING_RATIO * RING_RATIO;
        sum += is_caster ? min(spread, MAX_SPREAD) : 0.0;
        found += float(is_caster);
    }
    float spread = sum / max(found, 1.0), lit = 0.0;
    int taps = found > 0.0 ? 2 * PENUMBRA_PAIRS : 0;
    for (int tap = 0; tap < taps; ++tap) {
        // In opposite pairs, so that behind a wall at least half are shaded.
        vec2 at = vec2((float(tap / 2) + noise) / float(PENUMBRA_PAIRS), 2.0 * fract(float(tap / 2) * 0.618034 + 7.0 * noise) - 1.0);
        at *= tap % 2 == 0 ? spread : -spread;
        // Where the centre is in sight, a surface counts only if it lies between here and the light.
        float min_spread = 0.5 * sharp * max(abs(at.x), abs(at.y));
        lit += float(spreadAt(light, position, normal, edges * at) <= min_spread);
    }
    // As with other lights, the penumbra lies on the lit side of the edge.
    float soft = max(lit / float(PENUMBRA_PAIRS) - 1.0, 0.0);
    float texel_m = locateShadow(light, position, normal, vec3(0.0), 0.0).texel_m;
    soft = sharp == 0.0 && isBlockedNearby(position, to_light, seamReach(position, shadows.softness, texel_m)) ? 0.0 : soft;
    return mix(sharp, soft, smoothstep(1.0, 2.0, spread * length(light.half_size) / ((shadows.softness + 1.0) * texel_m)));
}
