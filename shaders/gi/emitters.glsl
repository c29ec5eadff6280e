// Next-event estimation for small emitters, which cones would find too rarely.
#include "gi/shadow_ray.glsl"
#include "gi/fixture.glsl"

layout(std430) readonly buffer EmitterSampleBlock { EmitterSample emitter_samples[]; };

const uint RIS_CANDIDATES = 4u;
// The light of an emitter that moves by this share of its distance in a frame is out of date in the next.
const float FLEETING_STEP = 0.02;

// An estimate of irradiance / π. Resampled importance sampling (RIS) picks one of a few points on emitters, and
// a shadow ray goes to it. `choice` is uniform in all its bits. A surfel leaves out what photons have carried.
// `fleeting` has the share of it that no mean should remember, and by how much that has just changed, as two halves.
vec3 sampleEmittersRis(int level, vec3 cell, vec3 position, vec3 normal, uint choice, bool is_surfel, out vec3 to_emitter, out uint fleeting) {
    const uint STRIDE = EMITTER_SAMPLES / RIS_CANDIDATES;
    uint first = uint(unit(choice) * float(STRIDE));
    float total = 0.0, dice = unit(hash(choice));
    uint picked = first;
    for (uint candidate = 0u; candidate < RIS_CANDIDATES; ++candidate) {
        EmitterSample emitter = emitter_samples[first + candidate * STRIDE];
        vec3 offset = emitter.position - position;
        float distance2 = max(dot(offset, offset), 1e-12);
        float cosines = max(dot(offset, normal), 0.0) * max(-dot(offset, emitter.normal), 0.0) / distance2;
        float weight = luminance(emitter.intensity_cd) * cosines / (distance2 + emitter.softening_m2);
#if HAS_FIXTURES
        float hop_m = sqrt(distance2);
        bool has_map = emitter.tangent != 0u && (is_surfel || !needsOccluders(emitter, hop_m));
        weight *= has_map ? shareBeyondFixture(emitter, -offset / hop_m, hop_m) : 1.0;
#endif
        total += weight;
        // One number serves every draw, by stretching the part of its range that was hit.
        float chance = weight > 0.0 ? weight / total : 0.0;
        bool is_picked = dice < chance;
        dice = is_picked ? dice / chance : (dice - chance) / (1.0 - chance);
        picked = is_picked ? first + candidate * STRIDE : picked;
    }
    EmitterSample emitter = emitter_samples[picked];
    // Aiming in front of the emitter keeps the cells of the surface it hangs on out of the way.
    vec3 color = total > 0.0 ? emitter.intensity_cd : vec3(0.0), target = emitter.position + emitter.normal * emitter.clear_m;
    bool is_decided = false;
#if HAS_FIXTURES
    float hop_m = max(distance(position, emitter.position), 1e-6);
    bool is_near = total > 0.0 && !is_surfel && needsOccluders(emitter, hop_m);
    color *= float(!isOccluded(emitter, position, normal, is_near));
    is_decided = is_near && (emitter.occluders & 0xffffu) < MAX_OCCLUDERS;
    target = emitter.tangent != 0u && !is_decided ? clearPoint(emitter, (position - emitter.position) / hop_m, hop_m) : target;
#endif
    float distance_m = max(distance(target, position), 1e-6);
    fleeting = packHalf2x16(min(vec2(emitter.step_m, emitter.step_change_m) / (FLEETING_STEP * distance_m), 1.0));
    to_emitter = (target - position) / distance_m;
    Cone ray = traverseDda(level, cell, position, to_emitter, 1e-6, total > 0.0 && !is_decided ? distance_m : 0.0, AS_SHADOW_RAY);
    bool is_lit = luminance(color) > 0.0 && (is_decided || hasReached(ray, target, to_emitter));
    return is_lit ? color * (ray.weight * total / (luminance(color) * PI * float(RIS_CANDIDATES))) : vec3(0.0);
}
