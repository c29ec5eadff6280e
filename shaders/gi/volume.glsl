// The clipmap. Its cells are dense, and their surfels lie in a pool.
//
// A cell's coordinates count from the corner of its level's window. They are floats, which hold
// whole numbers exactly and are cheaper to mix with ray arithmetic.
#include "shared.glsl"
#include "include/packing.glsl"
#include "include/sky.glsl"

// A shader that writes an image defines its qualifier away first. Barriers follow from these.
#ifndef CELLS_ACCESS
#define CELLS_ACCESS readonly
#endif
#ifndef SURFELS_ACCESS
#define SURFELS_ACCESS readonly
#endif
#ifndef DIRECT_ACCESS
#define DIRECT_ACCESS readonly
#endif
#ifndef BOUNCED_ACCESS
#define BOUNCED_ACCESS readonly
#endif
#ifndef RADIANCE_ACCESS
#define RADIANCE_ACCESS readonly
#endif
#ifndef SHARES_ACCESS
#define SHARES_ACCESS readonly
#endif

layout(std140) uniform VolumeBlock { VolumeUniforms volume; };
// Cut links, sight of the parent and free space. Levels are stacked along Z, and each wraps around.
layout(r32ui) uniform CELLS_ACCESS uimage3D cells;
layout(r32ui) uniform CELLS_ACCESS uimage3D first_surfels;
#if HAS_OBJECTS
// Six surfels for each cell that an object cuts. See `patches.rs`.
layout(r32ui) uniform CELLS_ACCESS uimage2D patches;
#endif
layout(rgba32ui) uniform SURFELS_ACCESS uimage2D surfels;
#if HAS_DETAILS
// The words that surfels with detail point to. See `draft.rs`.
layout(std430) readonly buffer DetailBlock { uint details[]; };
#endif
// Irradiance / π from lights, as RGBE.
layout(r32ui) uniform DIRECT_ACCESS uimage2D direct_light;
// Irradiance / π from everything else. Alpha counts its cones, and is negative if it came from a finer level.
layout(rgba32f) uniform BOUNCED_ACCESS image2D bounced_light;
// All that a cone needs at a cut: RGBE radiance, and the surfel's plane.
layout(rg32ui) uniform RADIANCE_ACCESS uimage2D radiance;
#if SKY_CHANGES
// The shares of `bounced_light` and of `radiance` that come from the sky. See `sky_rescale.rs`.
layout(r32f) uniform SHARES_ACCESS image2D bounced_shares;
layout(r32f) uniform SHARES_ACCESS image2D radiance_shares;
#endif

ivec3 wrapped(vec3 unwrapped, int level) {
    return ivec3(mix(unwrapped, unwrapped - SIDE, greaterThanEqual(unwrapped, vec3(SIDE)))) + ivec3(0, 0, level * SIDE);
}

ivec3 texelOf(int level, vec3 cell) { return wrapped(cell + volume.levels[level].wrap, level); }
bool isInWindow(vec3 cell) { return minComponent(cell) >= 0.0 && maxComponent(cell) < SIDE; }
ivec2 poolTexel(uint surfel) { return ivec2(surfel % POOL_WIDTH, surfel / POOL_WIDTH); }

// `packed_texel` in `window.rs` is its twin.
ivec3 unpackTexel(uint bits) { return ivec3(uvec3(bits) >> uvec3(0, 8, 16) & uvec3(255, 255, 65535)); }

// The surfel on a link of a cell, from the cell's word and its entry in `first_surfels`.
ivec2 surfelOn(uint link, uint word, uint first) {
    uint surfel = first + uint(bitCount(word & ((1u << link) - 1u)));
#if HAS_OBJECTS
    if (first >= IS_PATCHED) surfel = imageLoad(patches, poolTexel(first - IS_PATCHED + link)).x;
#endif
    return poolTexel(surfel);
}

ivec2 surfelAt(ivec3 texel, uint word, uint link) { return surfelOn(link, word, imageLoad(first_surfels, texel).x); }

vec3 linkDirection(uint link) {
    return vec3(equal(uvec3(link >> 1), uvec3(0, 1, 2))) * ((link & 1u) == 0u ? 1.0 : -1.0);
}

vec3 cellsFromMetres(int level, vec3 position) { return position * volume.levels[level].per_metre + volume.levels[level].camera; }
vec3 metresFromCells(int level, vec3 at) { return (at - volume.levels[level].camera) / volume.levels[level].per_metre; }
float cellMetres(int level) { return volume.finest_m * float(1 << level); }

// From a surfel's words in the pool.
vec3 emissionOf(uvec4 stored) {
#if HAS_DETAILS
    if ((stored.y & HAS_DETAIL) != 0u) stored.w = details[stored.w];
#endif
    return unpackRgbe(stored.w);
}

#if HAS_PANES
// What a link lets straight through, what it scatters, and then what each bin of its aperture lets through.
vec3 tintOf(uvec4 stored, uint index) {
    uint word = details[stored.w + 1u + ((stored.x & HAS_BINS) != 0u ? APERTURE_BINS : 0u) + index];
    return vec3(ivec3(uvec3(word) >> uvec3(0, 10, 20) & 1023u)) / 1023.0;
}

bool isSeeThrough(ivec2 surfel) {
    uvec4 stored = imageLoad(surfels, surfel);
    return (stored.x & HAS_TINTS) != 0u && maxComponent(tintOf(stored, 0u)) > 0.0;
}
#else
#define isSeeThrough(surfel) false
#endif

// A plane has the normal in 24 bits, how far along its link it lies in 6, whether that link has an aperture or a pane, and
// whether it is a sampled emitter. A stub has no normal.
vec3 planeNormal(uint plane) { return unpackSigned(plane, 8); }
bool isStubPlane(uint plane) { return plane << 8 == 0u; }
bool hasAperture(uint plane) { return (plane >> 30 & 1u) != 0u; }
bool isEmitterPlane(uint plane) { return plane >> 31 != 0u; }

// How far a point lies in front of a plane, all in cells.
float heightOver(uint plane, vec3 cell, uint link, vec3 point) {
    float along = (float(int(plane >> 24 & 63u)) + 0.5) / 64.0;
    return dot(planeNormal(plane), point - (cell + 0.5 + linkDirection(link) * along));
}

// A link of the cell whose surface has `point` behind it, or NO_LINK. The point is near the cell.
uint blockingLink(int level, vec3 cell, vec3 point, bool counts_panes) {
    ivec3 texel = texelOf(level, cell);
    uint first = imageLoad(first_surfels, texel).x, word = imageLoad(cells, texel).x, blocking = NO_LINK;
    for (uint cuts = word & CUT_BITS; cuts != 0u; cuts &= cuts - 1u) {
        uint link = uint(findLSB(cuts)), plane = imageLoad(radiance, surfelOn(link, word, first)).y;
        bool is_passed = !counts_panes && isSeeThrough(surfelOn(link, word, first));
        blocking = is_passed || isEmitterPlane(plane) || isStubPlane(plane) || heightOver(plane, cell, link, point) > 0.0 ? blocking : link;
    }
    return blocking;
}

// The same, but it also looks at the three neighbours towards the point, as far as they are linked.
// A wall can pass between the cell and the point and miss all the cell's own links, as at the
// outside of a corner. It then names the link to the neighbour that has found the wall.
uint blockingLinkNearby(int level, vec3 cell, vec3 point, bool looks_around, bool counts_panes) {
    ivec3 texel = texelOf(level, cell);
    uint first = imageLoad(first_surfels, texel).x, word = imageLoad(cells, texel).x, blocking = NO_LINK;
    uvec3 towards = uvec3(0, 2, 4) + uvec3(lessThan(point, cell + 0.5));
    for (int axis = -1; axis < (looks_around ? 3 : 0) && blocking == NO_LINK; ++axis) {
        uint link = axis == 0 ? towards.x : axis == 1 ? towards.y : towards.z;
        bool is_own = axis < 0 || (word >> link & 1u) != 0u;
#if HAS_DETAILS
        is_own = axis < 0 || (is_own && !isStubPlane(imageLoad(radiance, surfelOn(link, word, first)).y));
#endif
        uint found = blockingLink(level, is_own ? cell : clamp(cell + linkDirection(link), 0.0, SIDE - 1.0), point, counts_panes);
        blocking = is_own || found == NO_LINK ? found : link;
    }
    return blocking;
}

// 1 well inside a level, falling to 0 at the edge of the part that is always resident.
float levelWeight(int level, vec3 position) {
    Level window = volume.levels[level];
    return saturate(minComponent(window.reach_m - abs(position - window.centre)) * window.per_metre / FADE_CELLS);
}

// The finest level that holds `position`, or LEVELS. Across a fade, `noise` picks one of the two.
int levelAt(vec3 position, float noise) {
    int finest = LEVELS;
    for (int level = LEVELS - 1; level >= 0; --level) {
        finest = levelWeight(level, position) > (level == LEVELS - 1 ? 0.0 : noise) ? level : finest;
    }
    return finest;
}
