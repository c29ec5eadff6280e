#version 460
// Moves each entry to its digit's place, behind the earlier ones of its group that have the same digit.
#include "particles/sort.glsl"

layout(local_size_x = SORT_DIGITS) in;
layout(std430) readonly buffer UnsortedBlock { uvec2 unsorted[]; };
layout(std430) readonly buffer PlaceBlock { uint places[]; };
layout(std430) writeonly buffer SortedBlock { uvec2 sorted[]; };

const uint WORDS = SORT_DIGITS / 32u;
// For each digit, a bit for each entry of the group that has it.
shared uint holders[WORDS][SORT_DIGITS];

void main() {
    uint lane = gl_LocalInvocationIndex, own_word = lane / 32u, own_bit = 1u << lane % 32u;
    bool exists = gl_GlobalInvocationID.x < entry_count;
    uvec2 entry = unsorted[min(gl_GlobalInvocationID.x, entry_count - 1u)];
    uint digit = digitOf(entry);
    for (uint word = 0u; word < WORDS; ++word) holders[word][lane] = 0u;
    barrier();
    if (exists) atomicOr(holders[own_word][digit], own_bit);
    barrier();
    int earlier = bitCount(holders[own_word][digit] & own_bit - 1u);
    for (uint word = 0u; word < own_word; ++word) earlier += bitCount(holders[word][digit]);
    if (exists) sorted[places[gl_WorkGroupID.x * SORT_DIGITS + digit] + uint(earlier)] = entry;
}
