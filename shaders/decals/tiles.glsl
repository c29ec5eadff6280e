// The decals of each tile of the screen.
//
// A tile's list runs along Z of `tile_lists`, and ends in a zero. An entry has a bit for each of
// DECALS_PER_ENTRY decals, and above them the number of that group. `busy_tiles` names, row by row, the tiles
// whose lists are not empty, and only those are painted.
#include "include/frame.glsl"

layout(std430) readonly buffer DecalBlock { DecalBox decals[]; };
uniform sampler2D depth;

// An offset from a decal's centre, times this, is in the decal's coordinates.
mat3 axesOf(uint index) { return mat3(decals[index].to_right, decals[index].to_top, decals[index].to_front); }
