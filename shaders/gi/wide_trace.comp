#version 460
// The classic tracer: six wide cones through filtered lookups, with no history.
#include "gi/screen.glsl"
#include "include/random.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler3D dense;
layout(rgba32ui) uniform writeonly uimage2D taps;
layout(r32ui) uniform writeonly uimage2D cost;

// Cells are this share of a 60° cone's width, since a trilinear lookup is two cells wide.
const float CELL_PER_METRE = 0.45;
const float STEP_CELLS = 0.7;

// Radiance and coverage per cell travelled. A sheet of cuts adds up to 1 however it is crossed.
vec4 lookUp(int level, vec3 position, vec3 direction) {
    // A cut lies half a cell beyond the centre that owns it.
    vec3 at = cellsFromMetres(level, position) - volume.levels[level].dense_corner;
    vec4 sum = vec4(0.0);
    for (int axis = 0; axis < 3; ++axis) {
        int link = 2 * axis + int(direction[axis] < 0.0);
        vec3 texel = clamp(at - 0.5 * linkDirection(uint(link)), 0.5, DENSE_SIDE - 0.5) + vec3(link, 0, level) * DENSE_SIDE;
        sum += textureLod(dense, texel / (vec3(6, 1, LEVELS) * DENSE_SIDE), 0.0) * abs(direction[axis]);
    }
    return sum;
}

// The finest level whose dense part holds `position`, with a fraction towards its edge.
float denseLevelAt(vec3 position) {
    float finest = LEVELS;
    for (int level = LEVELS - 1; level >= 0; --level) {
        vec3 at = cellsFromMetres(level, position) - volume.levels[level].dense_corner;
        float inside = saturate((0.5 * DENSE_SIDE - 1.0 - maxComponent(abs(at - 0.5 * DENSE_SIDE))) / FADE_CELLS);
        finest = mix(finest, float(level), inside);
    }
    return finest;
}

vec3 traceWide(vec3 position, vec3 normal, vec3 direction, inout uint steps) {
    vec4 sum = vec4(0.0);
    for (float distance_m = 0.0; sum.a < 0.999 && steps < 1024u; ++steps) {
        float by_width = min(log2(max(distance_m * CELL_PER_METRE / volume.finest_m, 1.0)), LEVELS - 1.0);
        float level = max(by_width, denseLevelAt(position + direction * distance_m));
        if (level > LEVELS - 0.01) break;
        level = min(level, LEVELS - 1.0);
        vec4 found = vec4(0.0);
        for (int coarser = 0; coarser < 2; ++coarser) {
            int whole = min(int(level) + coarser, LEVELS - 1);
            // Each lookup is kept high enough that it does not reach the surface the cone starts on.
            float lift_m = max(1.5 * cellMetres(whole) - distance_m * dot(direction, normal), 0.0);
            float share = (coarser == 0 ? 1.0 - fract(level) : fract(level)) * exp2(level - float(whole));
            found += lookUp(whole, position + direction * distance_m + normal * lift_m, direction) * share;
        }
        // Coverage adds up until it is full. Blending front to back would let light through every wall.
        sum += found * min(STEP_CELLS, (1.0 - sum.a) / max(found.a, 1e-6));
        distance_m += STEP_CELLS * volume.finest_m * exp2(level);
    }
    return sum.rgb * volume.dense_unit + volume.sky * skyOnSurface(direction) * step(sum.a, 0.999) * (1.0 - sum.a);
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, tapCount()))) return;
    Tap tap = Tap(0.0, vec3(0.0), texel * BLOCK, vec3(0.0), vec3(0.0), 0.0);
    float depth_m;
    ivec2 pixel = pickPixel(texel, depth_m);
    uint steps = 0u;
    if (depth_m < FAR) {
        Surface surface = unpackSurface(imageLoad(surfaces, pixel));
        tap = Tap(depth_m, surface.smooth_normal, pixel, vec3(0.0), vec3(0.0), 1.0);
        vec3 position = positionAt(frame.lens, pixel, depth_m);
        // One cone along the normal has a quarter of the cosine weight, and five around it share the
        // rest. The ring is turned from texel to texel, and the filter joins the turns.
        for (int cone = 0; cone < 6; ++cone) {
            vec2 around = onCircle((float(cone) + pixelNoise(texel, 0u)) / 5.0);
            vec3 local = cone == 5 ? vec3(0.0, 0.0, 1.0) : vec3(around * 0.79, 0.613);
            vec3 light = traceWide(position, surface.flat_normal, axesAround(tap.normal) * local, steps) * (cone == 5 ? 0.25 : 0.15);
            tap.light += light;
            tap.moment += axesAround(tap.normal) * vec3(local.xy / local.z, 0.0) * luminance(light);
        }
        tap.moment /= max(luminance(tap.light), 1e-30);
    }
    imageStore(taps, texel, packTap(tap, texel));
    imageStore(cost, texel, uvec4(steps > 0u ? 6u | steps << 8 : 0u));
}
