// Next-event estimation for small emitters, which cones would find too rarely.
#include "gi/dda.glsl"
#include "include/random.glsl"

layout(std140) uniform EmitterSampleBlock { EmitterSample emitter_samples[EMITTER_SAMPLES]; };

const uint RIS_CANDIDATES = 4u;

// An estimate of irradiance / π. Resampled importance sampling (RIS) picks one of a few points on emitters, and
// a shadow ray goes to it. `choice` is uniform in all its bits.
vec3 sampleEmittersRis(int level, vec3 cell, vec3 position, vec3 normal, uint choice, out vec3 to_emitter) {
    const uint STRIDE = EMITTER_SAMPLES / RIS_CANDIDATES;
    uint first = uint(unit(choice) * float(STRIDE));
    float total = 0.0, dice = unit(hash(choice));
    vec3 color = vec3(0.0), target = position + normal;
    for (uint candidate = 0u; candidate < RIS_CANDIDATES; ++candidate) {
        EmitterSample emitter = emitter_samples[first + candidate * STRIDE];
        vec3 offset = emitter.position - position;
        float distance2 = max(dot(offset, offset), 1e-12);
        float cosines = max(dot(offset, normal), 0.0) * max(-dot(offset, emitter.normal), 0.0) / distance2;
        float weight = luminance(emitter.intensity_cd) * cosines / (distance2 + emitter.softening_m2);
        total += weight;
        // One number serves every draw, by stretching the part of its range that was hit.
        float chance = weight > 0.0 ? weight / total : 0.0;
        bool is_picked = dice < chance;
        dice = is_picked ? dice / chance : (dice - chance) / (1.0 - chance);
        color = is_picked ? emitter.intensity_cd : color;
        // Aiming in front of the emitter keeps the cells of the surface it hangs on out of the way.
        target = is_picked ? emitter.position + emitter.normal * emitter.clear_m : target;
    }
    float distance_m = max(distance(target, position), 1e-6);
    to_emitter = (target - position) / distance_m;
    Cone ray = traverseDda(level, cell, position, to_emitter, 1e-6, total > 0.0 ? distance_m : 0.0);
    vec3 goal = cellsFromMetres(ray.level, target);
    // A cut in the last cells may lie beyond the emitter, which the planes there can tell.
    bool has_arrived = ray.ending == ENDED_AT_REACH || ray.ending == ENDED_IN_SKY
                    || (ray.ending == ENDED_ON_SURFACE && maxComponent(abs(goal - ray.cell - 0.5)) < 2.0);
    bool is_lit = luminance(color) > 0.0 && has_arrived && blockingLinkNearby(ray.level, ray.cell, goal, true) == NO_LINK;
    return is_lit ? color * (total / (luminance(color) * PI * float(RIS_CANDIDATES))) : vec3(0.0);
}
