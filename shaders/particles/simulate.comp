#version 460
// Makes each quad from its particle's number and age, and gives it a key that sorts it from far to near.
#include "include/frame.glsl"
#include "particles/flight.glsl"
#include "particles/order.glsl"

layout(local_size_x = 64) in;
layout(std430) readonly buffer RunBlock { ParticleRun runs[]; };
layout(std430) writeonly buffer QuadBlock { ParticleQuad quads[]; };
layout(std430) writeonly buffer BodyBlock { ParticleBody bodies[]; };
layout(std430) writeonly buffer OrderBlock { uvec2 order[]; };

// A smaller particle would fall between the pixels. It is drawn this large, and as much fainter.
const float MIN_RADIUS_PIXELS = 1.5;
// Keys span the depths from 3 cm to 32 km, in steps of 0.02%.
const float NEAREST_LOG2 = -5.0, FARTHEST_LOG2 = 15.0;

ParticleRun runOf(uint quad) {
    uint first = 0u;
    for (uint left = particles.run_count; left > 1u;) {
        uint skipped = left / 2u;
        first += runs[first + skipped].first_quad <= quad ? skipped : 0u;
        left -= skipped;
    }
    return runs[first];
}

void curvesAt(uint emitter, float share, out vec4 color_opacity, out vec4 emission_growth) {
    uvec4 last = emitters[emitter].key_counts - 1u;
    vec4 along = saturate(share) * vec4(last);
    uvec4 from = uvec4(along), to = min(from + 1u, last);
    along -= vec4(from);
#define BETWEEN(keys, curve, parts) mix(emitters[emitter].keys[from.curve].parts, emitters[emitter].keys[to.curve].parts, along.curve)
    color_opacity = vec4(BETWEEN(color_opacity, x, rgb), BETWEEN(color_opacity, y, a));
    emission_growth = vec4(BETWEEN(emission_growth, z, rgb), BETWEEN(emission_growth, w, a));
}

float drawnRadius(float radius_m, vec3 position) {
    return max(radius_m, MIN_RADIUS_PIXELS * pixelMetres(max(dot(position, frame.lens.forward), NEAR_M)));
}

void shapeAsSquare(inout ParticleQuad quad, vec3 centre, float radius_m, float angle) {
    vec3 right = normalize(frame.lens.per_column), up = -normalize(frame.lens.per_row);
    float drawn_m = drawnRadius(radius_m, centre), cosine = cos(angle), sine = sin(angle);
    vec3 upwards = (up * cosine - right * sine) * drawn_m;
    quad.head = centre + upwards;
    quad.tail = centre - upwards;
    quad.head_side = quad.tail_side = (right * cosine + up * sine) * drawn_m;
    quad.head_along = 1.0;
    quad.tail_along = -1.0;
    // It thins out as the camera enters it, and does not vanish at once.
    float outside = saturate(dot(centre, frame.lens.forward) / drawn_m);
    quad.head_weight = quad.tail_weight = square(radius_m / drawn_m) * outside;
}

// Across the way from `before` to `after`, as the camera sees it.
vec3 sideAt(vec3 position, vec3 before, vec3 after) {
    vec3 side = cross(after - before, towardsCamera(position));
    return dot(side, side) > 1e-20 ? normalize(side) : normalize(frame.lens.per_column);
}

// Segments count from the particle backwards. Two that meet find the same edge there.
void shapeAsSegment(inout ParticleQuad quad, Flight flight, vec2 age_and_trail_s, float segment, float segments, float radius_m) {
    vec4 back = saturate((segment + vec4(-1.0, 0.0, 1.0, 2.0)) / segments);
    vec4 ages_s = age_and_trail_s.x - back * min(age_and_trail_s.x, age_and_trail_s.y);
    quad.head = placeAt(flight, ages_s.y);
    quad.tail = placeAt(flight, ages_s.z);
    vec2 drawn_m = vec2(drawnRadius(radius_m, quad.head), drawnRadius(radius_m, quad.tail));
    vec3 side = sideAt(quad.head, quad.tail, placeAt(flight, ages_s.x));
    quad.head_side = side * drawn_m.x;
    quad.tail_side = sideAt(quad.tail, placeAt(flight, ages_s.w), quad.head) * drawn_m.y;
    // Where the way turns back on itself, the quad would twist.
    quad.tail_side *= dot(quad.head_side, quad.tail_side) < 0.0 ? -1.0 : 1.0;
    quad.head_weight = (1.0 - back.y) * radius_m / drawn_m.x;
    quad.tail_weight = (1.0 - back.z) * radius_m / drawn_m.y;

    // A streak starts with half a dot, which is the part that lies along from 1 to 0.
    bool is_streak = quad.look == STREAK_LOOK, has_cap = is_streak && segment == 0.0;
    vec3 ahead = cross(towardsCamera(quad.head), side);
    quad.head_along = is_streak ? float(has_cap) : 1.0 - 2.0 * back.y;
    quad.tail_along = is_streak ? min(dot(quad.tail - quad.head, ahead) / drawn_m.x, 0.0) : 1.0 - 2.0 * back.z;
    quad.head += has_cap ? ahead * drawn_m.x : vec3(0.0);
}

bool mayShow(vec3 centre, float reach_m) {
    mat4 rows = transpose(frame.clip_from_relative);
    bool may_show = dot(centre, frame.lens.forward) > -reach_m;
    for (int side = 0; side < 4; ++side) {
        vec4 plane = rows[3] + rows[side >> 1] * ((side & 1) == 0 ? 1.0 : -1.0);
        may_show = may_show && dot(plane, vec4(centre, 1.0)) > -reach_m * length(plane.xyz);
    }
    return may_show;
}

void main() {
    uint own = gl_GlobalInvocationID.x;
    if (own >= particles.quad_count) return;
    ParticleRun run = runOf(own);
    uint emitter = run.emitter, quads_each = emitters[emitter].quads_each;
    uint particle = (own - run.first_quad) / quads_each, segment = own - run.first_quad - particle * quads_each;
    uint id = hash(hash(run.seed) + run.serial + particle), state = id;

    float age_s = max(run.age_s - float(particle) * run.step_s, 0.0);
    float life_s = drawnFrom(emitters[emitter].life_s, state);
    vec4 color_opacity, emission_growth;
    curvesAt(emitter, age_s / life_s, color_opacity, emission_growth);
    float radius_m = 0.5 * drawnFrom(emitters[emitter].size_m, state) * emission_growth.a;
    float strength = drawnFrom(emitters[emitter].brightness, state) * color_opacity.a;
    float angle = drawnFrom(emitters[emitter].angle, state);
    angle += drawnFrom(emitters[emitter].spin, state) * age_s;
    Flight flight = launch(emitter, state);

    ParticleQuad quad;
    quad.radiance = emission_growth.rgb * strength;
    quad.coverage = emitters[emitter].coverage * color_opacity.a;
    quad.moment = vec2(0.0);
    quad.look = emitters[emitter].look + (emitters[emitter].look == PUFF_LOOK ? id % PUFF_COUNT : 0u);
    quad.softness_m = emitters[emitter].softness_m < 0.0 ? radius_m : emitters[emitter].softness_m;
    if (HAS_RIBBONS != 0 && emitters[emitter].trail_s > 0.0) {
        shapeAsSegment(quad, flight, vec2(age_s, emitters[emitter].trail_s), float(segment), float(quads_each), radius_m);
    } else {
        shapeAsSquare(quad, placeAt(flight, age_s), radius_m, angle);
    }

    vec3 centre = 0.5 * (quad.head + quad.tail);
    float reach_m = distance(quad.head, centre) + max(length(quad.head_side), length(quad.tail_side));
    bool shows = age_s < life_s && color_opacity.a * quad.head_weight > 0.0 && mayShow(centre, reach_m);
    float nearness = (FARTHEST_LOG2 - log2(max(dot(centre, frame.lens.forward), NEAR_M))) / (FARTHEST_LOG2 - NEAREST_LOG2);
    order[own] = uvec2(shows ? uint(saturate(nearness) * float(HIDDEN - 1u)) : HIDDEN, own);
    if (!shows) return;
    quads[own] = quad;
    uint record = run.first_record + (run.first_in_ring + particle) % run.ring_size * quads_each + segment;
    bodies[own] = ParticleBody(centre, radius_m, color_opacity.rgb * strength, age_s / emitters[emitter].life_s.y, emitter, record, hash(id + segment), 0u);
}
