#version 460
// Turns the counts of one digit into places: after all lesser digits, and after that digit in earlier groups.
#include "particles/sort.glsl"

layout(local_size_x = SCAN_LANES) in;
layout(std430) buffer PlaceBlock { uint places[]; };
layout(std430) readonly buffer TotalBlock { uint totals[]; };

// What each lane has found of lesser digits, and of this one.
shared uvec2 sums[SCAN_LANES];

void main() {
    uint digit = gl_WorkGroupID.y, lane = gl_LocalInvocationIndex;
    uint groups = (entry_count + SORT_DIGITS - 1u) / SORT_DIGITS, each = (groups + SCAN_LANES - 1u) / SCAN_LANES;
    uint first = lane * each, end = min(first + each, groups);
    uvec2 sum = uvec2(0u);
    for (uint lesser = lane; lesser < digit; lesser += SCAN_LANES) sum.x += totals[sort_round * SORT_DIGITS + lesser];
    for (uint group = first; group < end; ++group) sum.y += places[group * SORT_DIGITS + digit];
    sums[lane] = sum;
    barrier();
    uint place = 0u;
    for (uint other = 0u; first < end && other < SCAN_LANES; ++other) place += sums[other].x + (other < lane ? sums[other].y : 0u);
    for (uint group = first; group < end; ++group) {
        uint count = places[group * SORT_DIGITS + digit];
        places[group * SORT_DIGITS + digit] = place;
        place += count;
    }
}
