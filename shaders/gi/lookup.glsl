// The light on any point of a surface, from the surfels around it. It traces no cone, and has no noise of its own.
#include "gi/volume.glsl"

struct SurfelLight {
    // Irradiance / π from the lights, and from everything else.
    vec3 direct, bounced;
    // Whether any surfel was found, and whether those lie on the point's own surface.
    bool is_found, is_own;
};

// As `findStartCell`, with no screen to ask. Nothing lies along `free_way` from the point.
bool findCellOver(int level, vec3 position, vec3 normal, vec3 free_way, out vec3 cell) {
    const int CROSSINGS = 3;
    const float CLEARANCE = 0.2;
    vec3 point = cellsFromMetres(level, position), clear = point + (normal + free_way) * CLEARANCE;
    vec3 next = floor(point + normal * (0.5 * dot(abs(normal), vec3(1.0)) + 0.01));
    cell = clamp(next, 0.0, SIDE - 1.0);
    bool is_found = false;
    for (int attempt = 0; attempt <= CROSSINGS + 1 && !is_found; ++attempt) {
        clear += attempt > CROSSINGS ? free_way : vec3(0.0);
        cell = clamp(attempt > CROSSINGS ? floor(clear) : next, 0.0, SIDE - 1.0);
        uint link = blockingLinkNearby(level, cell, clear, true, true);
        is_found = link == NO_LINK;
        next = cell + linkDirection(link);
    }
    return is_found;
}

uint wordAt(int level, vec3 cell) { return imageLoad(cells, texelOf(level, clamp(cell, 0.0, SIDE - 1.0))).x; }

// Whether a cell with this word is linked to the one `steps` along an axis, which is -1, 0 or 1.
bool isLinked(uint word, uint axis, float steps) { return steps == 0.0 || (word >> (2u * axis + uint(steps < 0.0)) & 1u) == 0u; }

// A quadratic B-spline over the 3 x 3 cells around one, as far as they are linked to it. So no wall lies between.
SurfelLight surfelLightAt(vec3 position, vec3 normal, vec3 free_way) {
    // A surfel that is turned farther than this belongs to another surface.
    const float MIN_COSINE = 0.5;
    int level = min(levelAt(position, 0.5), LEVELS - 1);
    vec3 size = abs(normal), cell;
    uint axis = size.x >= max(size.y, size.z) ? 0u : size.y >= size.z ? 1u : 2u, down = 2u * axis + uint(dot(normal, linkDirection(2u * axis)) > 0.0);
    uvec2 sides = (axis + uvec2(1, 2)) % 3u;
    vec3 u = linkDirection(2u * sides.x), v = linkDirection(2u * sides.y);
    SurfelLight sum = SurfelLight(vec3(0.0), vec3(0.0), false, false);
    float total = 0.0;
    // Something too thin to have surfels takes those of any surface near it, in ever coarser levels.
    for (bool may_look = findCellOver(level, position, normal, free_way, cell), is_own = true; may_look; is_own = false) {
        vec3 from_centre = cellsFromMetres(level, position) - cell - 0.5;
        uint centre = wordAt(level, cell);
        for (int index = 0; index < 9; ++index) {
            vec2 steps = vec2(index % 3, index / 3) - 1.0, away = abs(steps - clamp(vec2(dot(from_centre, u), dot(from_centre, v)), -0.5, 0.5));
            vec3 at = cell + u * steps.x + v * steps.y;
            bool is_linked = isLinked(centre, sides.x, steps.x) && isLinked(wordAt(level, cell + u * steps.x), sides.y, steps.y);
            uint word = wordAt(level, at);
            if ((word >> down & 1u) == 0u && (is_own || (word & CUT_BITS) == 0u)) word = wordAt(level, at += linkDirection(down));
            uint link = is_own || (word >> down & 1u) != 0u || (word & CUT_BITS) == 0u ? down : uint(findLSB(word));
            is_linked = is_linked && (word >> link & 1u) != 0u && isInWindow(at);
            ivec2 surfel = is_linked ? surfelAt(texelOf(level, at), word, link) : ivec2(0);
            uint plane = imageLoad(radiance, surfel).y;
            vec4 bounced = imageLoad(bounced_light, surfel);
            vec2 shares = mix(0.75 - away * away, 0.5 * (1.5 - away) * (1.5 - away), greaterThan(away, vec2(0.5))) + 1e-3;
            if (is_linked && !isStubPlane(plane) && (!is_own || dot(planeNormal(plane), normal) > MIN_COSINE)) {
                sum.direct += unpackRgbe(imageLoad(direct_light, surfel).x) * (shares.x * shares.y);
                sum.bounced += bounced.rgb * (shares.x * shares.y);
                total += shares.x * shares.y;
            }
        }
        sum.is_found = total > 0.0;
        sum.is_own = is_own && sum.is_found;
        may_look = !sum.is_found && (is_own || (level < LEVELS - 1 && (centre & SEES_PARENT) != 0u));
        cell = is_own ? cell : clamp(floor(cell * 0.5) + volume.levels[level].parent_shift, 0.0, SIDE - 1.0);
        level += int(may_look && !is_own);
    }
    return SurfelLight(sum.direct / max(total, 1e-9), sum.bounced / max(total, 1e-9), sum.is_found, sum.is_own);
}
