// Shadows that cones cast.
#include "gi/dda.glsl"

// Whether a shadow ray has got to its `target`. A cut in the last cells may lie beyond that, which the planes there can
// tell. They cannot if an aperture has taken the ray far off its line.
bool hasReached(Cone ray, vec3 target, vec3 direction) {
    vec3 goal = cellsFromMetres(ray.level, target), rest = goal - ray.cell - 0.5;
    bool is_near = ray.ending == ENDED_IN_SKY
                || (ray.ending == ENDED_AT_REACH && length(cross(rest, direction)) < 2.5)
                || (ray.ending == ENDED_ON_SURFACE && maxComponent(abs(rest)) < 2.0);
    return is_near && blockingLinkNearby(ray.level, ray.cell, goal, true, false) == NO_LINK;
}

bool letsLightsThrough(ivec2 surfel) { return (imageLoad(surfels, surfel).z & CASTS_NO_SHADOW) != 0u; }

// The share of a light that gets to a point which sees the centre of `cell`. A sun is FAR away.
vec3 passedByCones(int level, vec3 cell, vec3 position, vec3 to_light, float distance_m) {
    const int MAX_SHADOWLESS = 4;
    vec3 weight = vec3(1.0);
    Cone ray;
    bool goes_on = true;
    for (int passed = 0; goes_on; ++passed) {
        ray = traverseDda(level, cell, position, to_light, 1e-6, distance_m, AS_SHADOW_RAY);
        weight *= ray.weight;
        level = ray.level;
        cell = ray.cell + linkDirection(ray.link);
        ivec3 texel = texelOf(level, clamp(cell, 0.0, SIDE - 1.0));
        uint word = imageLoad(cells, texel).x;
        // A wall may lie on the same link, and then it has the surfel at one end.
        goes_on = passed < MAX_SHADOWLESS && ray.ending == ENDED_ON_SURFACE && isInWindow(cell) && (word >> (ray.link ^ 1u) & 1u) != 0u
               && letsLightsThrough(ray.surfel) && letsLightsThrough(surfelAt(texel, word, ray.link ^ 1u));
    }
    vec3 target = position + to_light * min(distance_m, 1e6);
    // The bulb around a lamp may be the very surface whose plane hides it.
    uint link = blockingLink(ray.level, ray.cell, cellsFromMetres(ray.level, target), false);
    ivec3 last = texelOf(ray.level, ray.cell);
    bool is_in_bulb = link != NO_LINK && distance(cellsFromMetres(ray.level, target), ray.cell + 0.5) < 2.0
                   && letsLightsThrough(surfelAt(last, imageLoad(cells, last).x, link));
    return ray.ending == ENDED_IN_SKY || ray.ending == ENDED_AT_RIM || is_in_bulb || hasReached(ray, target, to_light) ? weight : vec3(0.0);
}
