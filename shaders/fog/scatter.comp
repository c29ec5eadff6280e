#version 460
// The mean light that the fog scatters along a pixel's ray. It scatters evenly, so a light of E lux adds E / 4π.
// The camera sees every point that is sampled, so none lies behind a wall.
#define STORES_LIGHTS
#include "include/ambience.glsl"
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/packing.glsl"
#include "include/random.glsl"
#include "include/sky.glsl"
#if HAS_CONES
#include "gi/open_air.glsl"
#endif

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D depth;
layout(rg32ui) uniform readonly uimage2D glow;
// Alpha is the depth in metres.
layout(rgba32f) uniform readonly image2D previous;
layout(rgba32f) uniform writeonly image2D scattered;

const int STEPS = 12;
// Each step picks one of so many lights by what they would give it.
const uint MAX_CANDIDATES = 16u;
// A ray that passes nearer to a lamp would seldom have a step there.
const float MIN_LAMP_M = 0.2;

vec3 directLight(vec3 position, float dice) {
    uint stride = (shadows.light_count + MAX_CANDIDATES - 1u) / MAX_CANDIDATES, picked = 0u;
    vec3 to_light, lux = vec3(0.0), way = vec3(0.0, 1.0, 0.0);
    float total = 0.0, distance_m;
    for (uint index = uint(dice * float(stride)); index < shadows.light_count; index += stride) {
        vec3 own = arrivingLight(lightOf(lights_in_view[index]), position, to_light, distance_m) * square(min(distance_m / MIN_LAMP_M, 1.0));
        // The root keeps a sun that a roof hides from taking all picks from the lamps.
        float weight = sqrt(luminance(own));
        total += weight;
        if (weight > 0.0 && unit(hash(floatBitsToUint(dice) + index)) * total <= weight) {
            picked = index;
            lux = own / weight;
            way = to_light;
        }
    }
    return total > 0.0 ? lux * passedInAir(lightOf(lights_in_view[picked]), position, way, true) * (total * float(stride) / (4.0 * PI)) : vec3(0.0);
}

vec3 indirectLight(vec3 position, ivec2 pixel, bool is_sky, uint place) {
#if HAS_CONES
    int level = levelHolding(position, 0.5);
    vec3 cell, tint, ambient;
    bool is_found = findOpenCell(level, position, cell);
    vec3 light = sampleSurroundings(level, cell, position, unit(place * ROOTS_STEP + frame.index * R2_STEP), (place + frame.index) * GOLDEN_STEP);
    volumesAt(position, tint, ambient);
    return mix(frame.sky, is_found ? light : vec3(0.0), smoothstep(0.0, 1.0, levelWeight(LEVELS - 1, position))) * tint + ambient;
#elif IS_BAKED
    return is_sky ? frame.sky : unpackRgbe(imageLoad(glow, pixel).y);
#else
    return frame.sky;
#endif
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(scattered);
    if (any(greaterThanEqual(texel, size))) return;
    ivec2 pixel = min(texel * FOG_BLOCK + FOG_BLOCK / 2, frame.size - 1);
    float depth_m = min(metresFromDepth(texelFetch(depth, pixel, 0).r), FOG_SKY_M);
    vec3 start = positionAt(frame.lens, pixel, 0.0), end = positionAt(frame.lens, pixel, depth_m), sum = vec3(0.0), chosen = start;
    uint place = hilbertIndex(texel);
    float jitter = unit((place + frame.index) * GOLDEN_STEP), dice = unit(hash(place + (frame.index << 12)));
    // Steps are even in what the densest fog would hide, and weighed by what this one does.
    float thickness = max(fog.density * distance(start, end), 1e-4), hidden = 1.0 - exp(-thickness), clear = 1.0, total = 1e-20;
    for (int index = 0; index < STEPS; ++index) {
        vec2 along = -log(max(1.0 - hidden * (float(index) + vec2(jitter, 1.0)) / float(STEPS), 1e-9)) / thickness;
        vec3 position = mix(start, end, min(along.x, 0.999));
        float left = clearnessTo(mix(start, end, min(along.y, 1.0))), weight = max(clear - left, 1e-9);
        clear = left;
        total += weight;
        sum += directLight(position, fract(dice + 0.618034 * float(index))) * weight;
        chosen = unit(hash(floatBitsToUint(dice) + uint(index))) * total <= weight ? position : chosen;
    }
    vec3 light = fog.color * (sum / total + indirectLight(chosen, pixel, depth_m == FOG_SKY_M, place) + fog.glow);

    vec3 earlier = project(frame.previous, end);
    vec4 last = imageLoad(previous, clamp(ivec2(vec2(texel) + 0.5 + motionOf(end, pixel) / FOG_BLOCK), ivec2(0), size - 1));
    bool is_kept = frame.has_history != 0u && isOnScreen(earlier) && abs(last.a - earlier.z) < 0.1 * earlier.z;
    imageStore(scattered, texel, vec4(luminance(light) < FAR ? mix(light, last.rgb, is_kept ? fog.kept : 0.0) : vec3(0.0), depth_m));
}
