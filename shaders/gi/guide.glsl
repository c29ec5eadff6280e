// Draws a cone's direction by where earlier cones have found light, and notes what it finds. See `guide.rs`.
#include "gi/volume.glsl"
#include "include/random.glsl"

layout(std430) buffer GuideSumBlock { uint guide_sums[]; };
layout(std430) readonly buffer GuideShareBlock { uvec2 guide_shares[]; };

// No cone counts as more times brighter than the mean.
const float MAX_GUIDE_CONTRAST = 24.0;

// Where a cone went: its guide's bin in the low bits of the weight that its light gets.
#define GuideChoice uint
GuideChoice choiceOf(vec2 point, float weight) { return floatBitsToUint(weight) & ~63u | uint(int(point.y * 8.0) << 3 | int(point.x * 8.0)); }
float weightOfChoice(GuideChoice choice) { return uintBitsToFloat(choice & ~63u); }

uint guideOf(int level, vec3 cell, vec3 normal) {
    vec3 size = abs(normal), texel = vec3(wrapped(cell + volume.levels[level].wrap, 0));
    float axis = size.x >= max(size.y, size.z) ? 0.0 : size.y >= size.z ? 2.0 : 4.0;
    float face = axis + float((axis == 0.0 ? normal.x : axis == 2.0 ? normal.y : normal.z) < 0.0);
    const float BLOCKS = float(GUIDE_BLOCKS);
    vec3 block = floor((texel + 0.5) * (BLOCKS / float(SIDE)));
    return uint(int(dot(block, vec3(1.0, BLOCKS, BLOCKS * BLOCKS)) + (face + 6.0 * float(level)) * BLOCKS * BLOCKS * BLOCKS));
}

// Inverts a cumulative distribution over eight bins, which keeps an even sequence even. Returns the new number, and 1 / density.
vec2 warped(float number, uvec2 row) {
    row ^= EVEN_SHARES;
    vec4 low = vec4(ivec4(row.xxxx >> uvec4(0, 8, 16, 24) & 255u)), high = vec4(ivec4(row.yyyy >> uvec4(0, 8, 16, 24) & 255u));
    number *= 256.0;
    vec4 low_is_passed = step(low, vec4(number)), high_is_passed = step(high, vec4(number));
    vec4 starts = max(low * low_is_passed, high * high_is_passed);
    vec4 ends = min(max(low, 256.0 * low_is_passed), max(high, 256.0 * high_is_passed));
    float start = max(max(starts.x, starts.y), max(starts.z, starts.w)), width = min(min(ends.x, ends.y), min(ends.z, ends.w)) - start;
    float bin = dot(low_is_passed + high_is_passed, vec4(1.0)) - 1.0;
    return vec2((bin + min((number - start) / width, 0.9999)) / 8.0, 32.0 / width);
}

// As `cosineDirection`. With the normal's main axis last, all normals of a guide have much the same axes around them.
vec3 directionAround(vec3 normal, vec2 point) {
    vec3 size = abs(normal);
    bool is_x = size.x >= max(size.y, size.z), is_y = !is_x && size.y >= size.z;
    vec3 turned = cosineDirection(is_x ? normal.yzx : is_y ? normal.zxy : normal, point);
    return is_x ? turned.zxy : is_y ? turned.yzx : turned;
}

// `point` is uniform in the unit square. The mean of light times the choice's weight is irradiance / π.
vec3 guidedDirection(uint guide, vec3 normal, vec2 point, out GuideChoice choice) {
    vec2 around = warped(point.y, guide_shares[guide * GUIDE_ROWS]);
    vec2 outwards = warped(point.x, guide_shares[guide * GUIDE_ROWS + 1u + uint(int(around.x * 8.0))]);
    choice = choiceOf(vec2(outwards.x, around.x), around.y * outwards.y);
    return directionAround(normal, vec2(outwards.x, around.x));
}

// A cone counts by its `seen` luminance over the `usual` one at its start, so that dark surfaces have as much say as bright ones.
void trainGuide(uint guide, GuideChoice choice, float seen, float usual) {
    float contrast = min(seen / max(usual, 1e-30), MAX_GUIDE_CONTRAST);
    uint amount = usual > 0.0 && seen < FAR ? uint(int(GUIDE_UNIT * contrast * weightOfChoice(choice) + 0.5)) : 0u;
    if (amount > 0u) atomicAdd(guide_sums[guide * GUIDE_SUMS + (choice & 63u)], amount);
    if (amount > uint(GUIDE_UNIT)) guide_sums[guide * GUIDE_SUMS + 64u] = 1u;
}
