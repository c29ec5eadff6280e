// The mean radiance around a particle, from cones through the volume.
#include "gi/open_air.glsl"
#include "particles/flight.glsl"
#include "particles/order.glsl"

// A running mean, then a tag of its particle and frame, and in the low byte the frames that it stands for.
layout(rgba32ui) uniform uimage2D records;

// A particle that has just come into view traces the cones of this many frames.
const uint FIRST_FRAMES = 4u;
const uint MAX_FRAMES = 16u;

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
        sum += sampleSurroundings(level, cell, position, unit(uvec2(body.id, hash(body.id)) + turn * R2_STEP), body.id + turn * ROOTS_STEP.x);
    }
    new_frames = cones > 0u && luminance(sum) < FAR ? new_frames : 0u;
    uint frames = min(old_frames + new_frames, MAX_FRAMES);
    vec3 mean = old_frames > 0u ? uintBitsToFloat(record.xyz) : vec3(0.0);
    mean = new_frames > 0u ? mix(mean, sum / float(cones), float(new_frames) / float(frames)) : mean;
    imageStore(records, texel, uvec4(floatBitsToUint(mean), tagOf(body.id, frame.index) | frames));
    return mean;
}
