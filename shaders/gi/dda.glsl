// The guarded cone: a DDA traversal from cell to cell along uncut links, which cannot cross a closed surface.
#include "gi/aperture.glsl"
#include "include/random.glsl"

// Baked radiance for cones that leave the volume. See `rim.rs`.
layout(rgba32ui) uniform readonly uimage2D portals;

const uint ENDED_ON_SURFACE = 0u, ENDED_IN_SKY = 1u, ENDED_AT_RIM = 2u, ENDED_AT_REACH = 3u, ENDED_LOST = 4u;
const uint UNDER_WAY = 5u;

// A cone has this many cells in which to find its way up to the next level, before its window ends.
const float RIM_CELLS = 3.0;
// Changes of level, slides, apertures and panes. A cone that needs more is skimming a surface, and ends on it.
const int MAX_EVENTS = LEVELS + 10 + 8 * HAS_PANES;

// What a cone does at an aperture. One that gathers light passes or ends there at random. A shadow ray passes if
// anything does, with that weight; a guard too, and else it takes the link for a plain one.
const uint AS_GATHERER = 0u, AS_SHADOW_RAY = 1u, AS_GUARD = 2u, AS_PLAIN_LINKS = 3u;

struct Cone {
    uint ending;
    int level;
    vec3 cell;
    // The link that it ended at.
    uint link;
    float distance_m;
    ivec2 surfel;
    // That surfel's radiance and plane.
    uvec2 record;
    // What its light is to be multiplied by.
    vec3 weight;
    // The light of the see-through surfaces that it has passed.
    vec3 gathered;
    uint steps;
};

// `side_of` in `free_space.rs` is its twin.
float freeCells(float code) { return floor(1.01 + code + code * code / 6.0); }

// How fast each open link ahead leads away from a plane.
vec3 slideGains(uint plane, vec3 signs, uvec3 cuts_ahead, vec3 at, vec3 last) {
    return planeNormal(plane) * signs * vec3(equal(cuts_ahead, uvec3(0u))) * step(at + 1.0, last);
}

// A slanted surface is a staircase of cuts. A ray that is leaving that surface has only clipped a step, and goes on
// along the link with the most gain.
bool isSliding(uint plane, vec3 direction, vec3 signs, uvec3 cuts_ahead, vec3 at, vec3 last) {
    return dot(planeNormal(plane), direction) > 0.0 && maxComponent(slideGains(plane, signs, cuts_ahead, at, last)) > 0.0;
}

// Follows the ray from `origin`, starting in a `cell` whose centre the origin can see. The cell may
// be ahead of the ray or behind it; the ray only says which link comes next. `spread` is the cone's
// width per metre.
Cone traverseDda(int level, vec3 cell, vec3 origin, vec3 direction, float spread, float reach_m, uint role) {
    // The axes are mirrored so that the ray runs up all three.
    bvec3 is_down = lessThan(direction, vec3(0.0));
    vec3 signs = mix(vec3(1.0), vec3(-1.0), is_down), flip = vec3(is_down) * (SIDE - 1.0);
    vec3 run = max(abs(direction), 1e-6), per_run = 1.0 / run;
    uvec3 links = uvec3(0, 2, 4) + uvec3(is_down), ahead = uvec3(1u) << links;
    uint free_shift = FREE_SPACE_SHIFT + 3u * uint(is_down.x) + 6u * uint(is_down.y) + 12u * uint(is_down.z);

    Cone cone = Cone(UNDER_WAY, level, cell, 0u, 0.0, ivec2(0), uvec2(0u), vec3(1.0), vec3(0.0), 0u);
    float dice = unit(hash(floatBitsToUint(direction.x) + floatBitsToUint(direction.z)));
    for (int event = 1; cone.ending == UNDER_WAY; ++event) {
        Level window = volume.levels[cone.level];
        bool is_top = cone.level == LEVELS - 1;
        float cell_m = cellMetres(cone.level);
        vec3 at = (cone.cell - flip) * signs, base = flip + window.wrap;
        vec3 start = (origin * window.per_metre + window.camera - 0.5 - flip) * signs + 0.5;
        vec3 metres_per_cell = per_run * cell_m, cells_per_metre = run * window.per_metre;
        vec3 scene_end = (mix(window.scene_last, window.scene_first, is_down) - flip) * signs;
        vec3 last = max(min(scene_end, SIDE - 1.0), at);
        vec3 rim = mix(vec3(FAR), vec3(SIDE - RIM_CELLS), greaterThanEqual(scene_end, vec3(is_top ? FAR : SIDE)));
        float wide_m = is_top ? FAR : 2.0 * cell_m / spread;

        // This loop is most of the frame's GI time, so it does nothing but step.
        // It ends by its condition and not by a break, after which lavapipe 22 loses what was loaded.
        uint word = 0u, bit = 0u;
        vec3 next = at;
        float exit_m = min(cone.distance_m, reach_m);
        bool rises = false;
        while (!rises && (word & bit) == 0u && exit_m <= reach_m && maxComponent(next - last) <= 0.0) {
            at = next;
            cone.distance_m = exit_m;
            word = imageLoad(cells, wrapped(base + at * signs, cone.level)).x;
            rises = (word & SEES_PARENT) != 0u && (((word & PARENT_HAS_EDGE) == 0u && cone.distance_m >= wide_m) || maxComponent(at - rim) >= 0.0);
            vec3 chunk_end = (floor(at / CHUNK_SIDE) + 1.0) * CHUNK_SIDE;
            vec3 bound = min(min(at + freeCells(float(int(word >> free_shift & 7u))), chunk_end), max(at + 1.0, rim));
            vec3 exits = (bound - start) * metres_per_cell;
            exit_m = minComponent(exits);
            bvec3 axis = bvec3(exits.x == exit_m, exits.x != exit_m && exits.y == exit_m, min(exits.x, exits.y) != exit_m);
            bit = axis.x ? ahead.x : axis.y ? ahead.y : ahead.z;
            next = mix(clamp(floor(start + cells_per_metre * exit_m), at, bound - 1.0), bound, axis);
            cone.steps += 1u;
        }

        cone.cell = flip + at * signs;
        uint cuts = word & CUT_BITS;
        bool is_cut = (word & bit) != 0u;
        cone.link = uint(findLSB(is_cut || is_top || cuts == 0u ? bit : cuts));
        cone.surfel = surfelAt(wrapped(base + at * signs, cone.level), word, cone.link);
        cone.record = (word >> cone.link & 1u) != 0u ? imageLoad(radiance, cone.surfel).xy : uvec2(0u);
        bool is_measured = false;
#if HAS_DETAILS
        // A jump might overshoot the end of a shadow ray.
        is_measured = is_cut && !rises && hasAperture(cone.record.y) && event < MAX_EVENTS && role != AS_PLAIN_LINKS
                   && exit_m + (role == AS_SHADOW_RAY ? (RUN_CELLS + 1.0) * cell_m : 0.0) <= reach_m;
#if HAS_PANES
        uvec4 stored = is_cut && hasAperture(cone.record.y) ? imageLoad(surfels, cone.surfel) : uvec4(0u);
        is_measured = is_measured && (stored.x & HAS_BINS) != 0u;
#else
        uvec4 stored = is_measured ? imageLoad(surfels, cone.surfel) : uvec4(0u);
#endif
        uint bin = is_measured ? details[stored.w + 1u + binOf(cone.link, direction)] : 0u;
        // The light behind a narrow opening is often far brighter, so a gatherer passes more often than light does.
        float root = rootOfOpenShare(bin), open = root * root * root, chance = role == AS_GATHERER ? root : ceil(root);
        bool passes = dice < chance;
        vec3 landing = at + jumpOf(bin);
        bool can_land = maxComponent(landing - scene_end) > 0.0 || isInWindow(landing);
        is_measured = is_measured && (passes ? can_land : role != AS_GUARD) && !isObjectInTheWay(cone.level, cone.cell, signs, stored.x);
        if (is_measured) {
            cone.weight *= passes ? open / chance : (1.0 - open) / (1.0 - chance);
#if HAS_PANES
            cone.weight *= passes && (stored.x & HAS_TINTS) != 0u ? tintOf(stored, 2u + binOf(cone.link, direction)) : vec3(1.0);
#endif
            // One number serves every draw, by stretching the part of its range that was hit.
            dice /= chance;
            next = landing;
            cone.surfel = surfelBeside(cone.surfel, bin);
            cone.record = passes ? uvec2(0u) : imageLoad(radiance, cone.surfel).xy;
        }
        is_cut = is_measured ? !passes : is_cut && !isStubPlane(cone.record.y);
#if HAS_PANES
        vec3 tint = is_cut && !is_measured && (stored.x & HAS_TINTS) != 0u ? tintOf(stored, 0u) : vec3(0.0);
        if (maxComponent(tint) > 0.0 && !rises && exit_m <= reach_m && event < MAX_EVENTS && !isSliding(cone.record.y, direction, signs, word & ahead, at, last)) {
            cone.gathered += cone.weight * unpackRgbe(cone.record.x);
            cone.weight *= tint;
            cone.record = uvec2(0u);
            is_cut = false;
        }
#endif
#endif
        if (rises) {
            cone.cell = clamp(floor(cone.cell * 0.5) + window.parent_shift, 0.0, SIDE - 1.0);
            cone.level += 1;
        } else if (!(exit_m <= reach_m)) {
            cone.ending = ENDED_AT_REACH;
        } else if (is_cut) {
            vec3 gains = slideGains(cone.record.y, signs, word & ahead, at, last);
            bool slides = !is_measured && isSliding(cone.record.y, direction, signs, word & ahead, at, last) && event < MAX_EVENTS;
            vec3 aside = gains.x == maxComponent(gains) ? vec3(1, 0, 0) : gains.y == maxComponent(gains) ? vec3(0, 1, 0) : vec3(0, 0, 1);
            cone.cell += slides ? aside * signs : vec3(0.0);
            cone.ending = slides ? UNDER_WAY : ENDED_ON_SURFACE;
            cone.distance_m = exit_m;
#if HAS_DETAILS
        } else if (maxComponent(next - last) <= 0.0) {
            cone.cell = flip + next * signs;
            cone.distance_m = exit_m;
#endif
        } else {
            // Below the top level, only a cone that hugs a surface finds no way up, and it ends there.
            cone.ending = maxComponent(next - scene_end) > 0.0 ? ENDED_IN_SKY
                        : is_top ? ENDED_AT_RIM
                        : cuts != 0u ? ENDED_ON_SURFACE : ENDED_LOST;
        }
    }
    return cone;
}

// Under a sky that follows the clock, part 1 is what a sky of 1 cd/m² gives, and part 0 all the rest.
vec3 portalOf(Cone cone, vec3 direction, int part) {
    uint axis = cone.link >> 1;
    vec2 at = axis == 0u ? cone.cell.yz : axis == 1u ? cone.cell.zx : cone.cell.xy;
    vec2 aside = axis == 0u ? direction.yz : axis == 1u ? direction.zx : direction.xy;
    uvec4 portal = imageLoad(portals, ivec2(at) + ivec2(0, (int(cone.link) + 6 * part) * SIDE));
    uvec2 pair = aside.y < 0.0 ? portal.zw : portal.xy;
    return unpackRgbe(aside.x < 0.0 ? pair.y : pair.x);
}

vec3 radianceUnder(vec3 sky, Cone cone, vec3 direction) {
    if (cone.ending == ENDED_AT_RIM) {
#if FOLLOWS_SKY
        return portalOf(cone, direction, 0) + portalOf(cone, direction, 1) * volume.sky;
#elif HAS_BAKE
        return portalOf(cone, direction, 0);
#else
        return sky;
#endif
    }
    return cone.ending == ENDED_IN_SKY ? sky : unpackRgbe(cone.record.x);
}

vec3 radianceSeen(Cone cone, vec3 direction) { return cone.gathered + cone.weight * radianceUnder(volume.sky * skyInCone(direction), cone, direction); }

#if SKY_CHANGES
// The luminance in `seen` that comes from the sky, straight or after any bounces.
float skyPartOf(vec3 seen, Cone cone, vec3 direction) {
    float share = cone.ending == ENDED_ON_SURFACE ? imageLoad(radiance_shares, cone.surfel).x : 0.0;
    bool is_open = cone.ending == ENDED_IN_SKY;
#if HAS_BAKE
    if (cone.ending == ENDED_AT_RIM) return luminance(cone.weight * portalOf(cone, direction, 1) * volume.sky);
#else
    is_open = is_open || cone.ending == ENDED_AT_RIM;
#endif
    return luminance(seen) * (is_open ? 1.0 : share);
}
#else
#define skyPartOf(seen, cone, direction) 0.0
#endif

// As `radianceSeen`, for an eye or a mirror, which also see the emitters that diffuse light samples by itself.
vec3 radianceShown(Cone cone, vec3 direction) {
    vec3 seen = radianceUnder(volume.sky * skyMirrored(direction), cone, direction);
#if HAS_EMITTERS
    if (cone.ending == ENDED_ON_SURFACE && isEmitterPlane(cone.record.y)) seen += emissionOf(imageLoad(surfels, cone.surfel));
#endif
    return cone.gathered + cone.weight * seen;
}
