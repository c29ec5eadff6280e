// One round of the radix sort. See `sort.rs`.
#include "shared.glsl"

layout(push_constant) uniform SortBlock { uint entry_count; uint sort_round; };

uint digitOf(uvec2 entry) { return (entry.x >> 8u * sort_round) % SORT_DIGITS; }
