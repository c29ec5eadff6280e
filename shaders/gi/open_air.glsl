// Cones from a point that lies on no surface.
#include "gi/emitters.glsl"
#include "include/frame.glsl"

// The finest level whose window holds a point. Along an axis on which a window holds all of the
// scene, it may still end before the point.
int levelHolding(vec3 position, float noise) {
    int level = levelAt(position, noise);
    while (level < LEVELS - 1 && !isInWindow(cellsFromMetres(level, position))) ++level;
    return min(level, LEVELS - 1);
}

// Finds a cell whose centre is on the point's side of every wall. It crosses the wall that is in the
// way, and at last backs off towards the camera.
bool findOpenCell(int level, vec3 position, out vec3 cell) {
    const int CROSSINGS = 3, RETREATS = 2;
    vec3 point = cellsFromMetres(level, position), next = floor(point);
    cell = clamp(next, 0.0, SIDE - 1.0);
    bool is_found = !isInWindow(point);
    for (int attempt = 0; attempt <= CROSSINGS + RETREATS && !is_found; ++attempt) {
        if (attempt > CROSSINGS) {
            point += towardsCamera(position) * min(1.0, metresToCamera(position) / (RETREATS * cellMetres(level)));
            next = floor(point);
        }
        cell = clamp(next, 0.0, SIDE - 1.0);
        uint link = blockingLinkNearby(level, cell, point, true, true);
        is_found = link == NO_LINK;
        next = cell + linkDirection(link);
    }
    return is_found;
}

// A ray from outside the window starts in the cell at which it enters, if it does.
bool enters(vec3 point, vec3 direction, inout vec3 cell) {
    vec3 per_run = 1.0 / mix(direction, vec3(1e-9), lessThan(abs(direction), vec3(1e-9)));
    vec3 to_low = -point * per_run, to_high = (SIDE - point) * per_run;
    float entry = max(maxComponent(min(to_low, to_high)), 0.0);
    cell = isInWindow(point) ? cell : clamp(floor(point + direction * entry), 0.0, SIDE - 1.0);
    return entry <= minComponent(max(to_low, to_high));
}

vec3 radianceFrom(int level, vec3 cell, vec3 position, vec3 direction) {
    bool is_inside = enters(cellsFromMetres(level, position), direction, cell);
    Cone path = traverseDda(level, cell, position, direction, volume.spread, is_inside ? FAR : 0.0, AS_GATHERER);
    return is_inside ? radianceSeen(path, direction) : volume.sky * skyInCone(direction);
}

// One sample of the mean radiance around a point. `point` is uniform in the unit square, and `choice` in all its bits.
vec3 sampleSurroundings(int level, vec3 cell, vec3 position, vec2 point, uint choice) {
    vec3 direction = vec3(onCircle(point.y) * 2.0 * sqrt(point.x * (1.0 - point.x)), 2.0 * point.x - 1.0).xzy;
    vec3 light = radianceFrom(level, cell, position, direction);
#if HAS_EMITTERS
    // Over all normals, the mean of irradiance / π is the mean radiance.
    vec3 to_emitter;
    uint fleeting;
    light += sampleEmittersRis(level, cell, position, direction, choice, false, to_emitter, fleeting);
#endif
    return light;
}
