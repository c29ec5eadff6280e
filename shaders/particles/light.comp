#version 460
// Lights each quad that shows. A particle scatters evenly in all directions, so it sends out its albedo
// times the mean radiance around it, to which a light of E lux adds E / 4π.
#define STORES_LIGHTS
#include "include/ambience.glsl"
#include "include/frame.glsl"
#include "include/lights.glsl"
#include "include/sky.glsl"
#include "particles/flight.glsl"
#include "particles/order.glsl"
#if HAS_CONES
#include "particles/cones.glsl"
#endif

layout(local_size_x = 64) in;
uniform sampler2D depth;
layout(std430) readonly buffer OrderBlock { uvec2 order[]; };
layout(std430) readonly buffer BodyBlock { ParticleBody bodies[]; };
layout(std430) readonly buffer LightListBlock { uint light_lists[]; };
layout(std430) buffer QuadBlock { ParticleQuad quads[]; };
#if HAS_PROBES
layout(std430) readonly buffer ProbeBlock { ParticleProbes path_probes[]; };
#endif

// A particle with a radius of more pixels is lit at several spots, so that it enters a shadow gradually.
const float LARGE_PIXELS = 6.0;
const uint SPOTS = 8u;
// They spiral out to this share of the radius, beyond which little of it shows.
const float SPOT_REACH = 0.7;
// Its middle counts only where the camera sees none of the others.
const float MIDDLE_WEIGHT = 0.01;

// How far the surface that the camera sees there lies behind a point.
float roomBehind(vec3 projected) {
    return metresFromDepth(texelFetch(depth, clamp(ivec2(projected.xy), ivec2(0), frame.size - 1), 0).r) - projected.z;
}

// Of a particle whose middle has just passed through a wall, the part that shows is still before it.
vec3 middleOf(ParticleBody body) {
    const float SUNK_RADII = 2.0, CLEAR_RADII = 0.25;
    vec3 projected = project(frame.lens, body.centre), to_camera = towardsCamera(body.centre);
    float room_m = projected.z > 0.0 ? roomBehind(projected) : FAR;
    bool is_sunk = room_m < 0.0 && room_m > -SUNK_RADII * body.radius_m;
    float back_m = min(CLEAR_RADII * body.radius_m - room_m, projected.z);
    return is_sunk ? body.centre + to_camera * (back_m / -dot(to_camera, frame.lens.forward)) : body.centre;
}

// `moment` sums the ways to the lights, each times its luminance.
vec3 directLight(ParticleBody body, vec3 middle, mat2x3 axes, out vec3 moment) {
    bool is_large = body.radius_m > LARGE_PIXELS * pixelMetres(dot(body.centre, frame.lens.forward));
    uint first = emitters[body.emitter].first_light, end = first + emitters[body.emitter].light_count;
    vec3 sum = vec3(0.0);
    float total = 0.0;
    moment = vec3(0.0);
    for (uint spot = 0u; spot <= (is_large ? SPOTS : 0u); ++spot) {
        vec2 aside = onCircle(unit(spot * GOLDEN_STEP)) * sqrt(float(spot) / float(SPOTS)) * SPOT_REACH;
        vec3 position = spot == 0u ? middle : body.centre + axes * aside * body.radius_m;
        // A spot that the camera cannot see may lie in the next room.
        vec3 projected = project(frame.lens, position);
        float weight = spot == 0u ? MIDDLE_WEIGHT : isOnScreen(projected) ? saturate(roomBehind(projected) / body.radius_m) : 0.0;
        total += weight;
        for (uint entry = first; entry < end && weight > 0.0; ++entry) {
            Light light = lightOf(light_lists[entry]);
            vec3 to_light;
            float distance_m;
            vec3 lux = arrivingLight(light, position, to_light, distance_m);
            // A lamp inside a particle gives it no more than one on its rim.
            lux *= weight * square(min(distance_m, body.radius_m) / body.radius_m) * passedInAir(light, position, to_light, false);
            sum += lux;
            moment += to_light * luminance(lux);
        }
    }
    moment /= 4.0 * PI * total;
    return sum / (4.0 * PI * total);
}

// Where there is no volume.
vec3 lightBeyond(ParticleBody body, vec3 position) {
#if HAS_PROBES
    uint first = emitters[body.emitter].first_probes;
    float along = clamp(body.share_of_longest_life * float(PATH_BOXES) - 0.5, 0.0, float(PATH_BOXES) - 1.001);
    vec3 sum = vec3(0.0);
    for (uint next = 0u; next < (first == ~0u ? 0u : 2u); ++next) {
        uint box = first + uint(along) + next;
        vec3 at = saturate((position - path_probes[box].corner) * path_probes[box].per_metre);
        for (uint corner = 0u; corner < 8u; ++corner) {
            vec3 shares = mix(1.0 - at, at, notEqual(uvec3(corner) & uvec3(1, 2, 4), uvec3(0u)));
            sum += path_probes[box].light[corner].rgb * (shares.x * shares.y * shares.z * abs(1.0 - float(next) - fract(along)));
        }
    }
    return sum;
#else
    return frame.sky;
#endif
}

vec3 indirectLight(ParticleBody body, vec3 middle) {
#if HAS_INDIRECT
    vec3 light = lightBeyond(body, middle), tint, ambient;
#if HAS_CONES
    float live = smoothstep(0.0, 1.0, levelWeight(LEVELS - 1, middle));
    light = mix(light, tracedLight(body, middle, live > 0.0), live);
#endif
    volumesAt(middle, tint, ambient);
    return light * tint + ambient;
#else
    return vec3(0.0);
#endif
}

void main() {
    if (gl_GlobalInvocationID.x >= particles.quad_count) return;
    uvec2 entry = order[gl_GlobalInvocationID.x];
    if (entry.x == HIDDEN) return;
    ParticleBody body = bodies[entry.y];
    if (maxComponent(body.albedo) <= 0.0) return;
    vec3 across = normalize(quads[entry.y].head_side), middle = middleOf(body), moment;
    mat2x3 axes = mat2x3(across, cross(-frame.lens.forward, across));
    vec3 light = directLight(body, middle, axes, moment);
    vec3 sent = quads[entry.y].radiance + body.albedo * (light + indirectLight(body, middle));
    quads[entry.y].radiance = sent;
    quads[entry.y].moment = moment * axes * (luminance(body.albedo) / max(luminance(sent), 1e-30));
}
