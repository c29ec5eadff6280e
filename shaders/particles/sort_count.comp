#version 460
// Counts each digit in each group of entries.
#include "particles/sort.glsl"

layout(local_size_x = SORT_DIGITS) in;
layout(std430) readonly buffer UnsortedBlock { uvec2 unsorted[]; };
layout(std430) writeonly buffer PlaceBlock { uint places[]; };
layout(std430) buffer TotalBlock { uint totals[]; };

shared uint counts[SORT_DIGITS];

void main() {
    uint own = gl_GlobalInvocationID.x, digit = gl_LocalInvocationIndex;
    counts[digit] = 0u;
    barrier();
    if (own < entry_count) atomicAdd(counts[digitOf(unsorted[own])], 1u);
    barrier();
    places[own] = counts[digit];
    if (counts[digit] > 0u) atomicAdd(totals[sort_round * SORT_DIGITS + digit], counts[digit]);
}
