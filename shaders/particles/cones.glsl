// The mean radiance around a particle, from cones through the volume.
#include "gi/emitters.glsl"
#include "include/frame.glsl"
#include "particles/flight.glsl"
#include "particles/order.glsl"

// A running mean, then a tag of its particle and frame, and in the low byte the frames that it stands for.
layout(rgba32ui) uniform uimage2D records;

// A particle that has just come into view traces the cones of this many frames.
const uint FIRST_FRAMES = 4u;
const uint MAX_FRAMES = 16u;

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
        uint link = blockingLinkNearby(level, cell, point, true);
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

uint tagOf(uint id, uint frame_index) { return hash(id + frame_index) & ~255u; }

// With `is_needed` false it traces nothing.
vec3 tracedLight(ParticleBody body, vec3 position, bool is_needed) {
    ivec2 texel = ivec2(body.record % PARTICLE_ROW, body.record / PARTICLE_ROW);
    uvec4 record = imageLoad(records, texel);
    bool is_kept = particles.keeps_light != 0u && (record.w & ~255u) == tagOf(body.id, frame.index - 1u);
    uint old_frames = is_kept ? record.w & 255u : 0u, new_frames = old_frames == 0u ? FIRST_FRAMES : 1u;

    int level = levelHolding(position, unit(body.id + frame.index * GOLDEN_STEP));
    vec3 cell, sum = vec3(0.0);
    uint cones = findOpenCell(level, position, cell) && is_needed ? particles.cones * new_frames : 0u;
    for (uint cone = 0u; cone < cones; ++cone) {
        uint turn = frame.index * particles.cones - cone;
        vec2 point = unit(uvec2(body.id, hash(body.id)) + turn * R2_STEP);
        vec3 direction = aroundZ(2.0 * point.x - 1.0, point.y).xzy, first_cell = cell;
        bool is_inside = enters(cellsFromMetres(level, position), direction, first_cell);
        Cone path = traverseDda(level, first_cell, position, direction, volume.spread, is_inside ? FAR : 0.0, AS_GATHERER);
        sum += is_inside ? radianceSeen(path, direction) : volume.sky * skyInCone(direction);
#if HAS_EMITTERS
        // Over all normals, the mean of irradiance / π is the mean radiance.
        vec3 to_emitter;
        sum += sampleEmittersRis(level, cell, position, direction, body.id + turn * ROOTS_STEP.x, false, to_emitter);
#endif
    }
    new_frames = cones > 0u && luminance(sum) < FAR ? new_frames : 0u;
    uint frames = min(old_frames + new_frames, MAX_FRAMES);
    vec3 mean = old_frames > 0u ? uintBitsToFloat(record.xyz) : vec3(0.0);
    mean = new_frames > 0u ? mix(mean, sum / float(cones), float(new_frames) / float(frames)) : mean;
    imageStore(records, texel, uvec4(floatBitsToUint(mean), tagOf(body.id, frame.index) | frames));
    return mean;
}
