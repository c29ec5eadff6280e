// A particle's way, in closed form. `flight.rs` has the bounds of it.
#include "shared.glsl"
#include "include/random.glsl"

layout(std430) readonly buffer EmitterBlock { ParticleEmitter emitters[]; };

// The next of a particle's own numbers, from 0 to 1.
float drawn(inout uint state) {
    state += GOLDEN_STEP;
    return unit(hash(state));
}

float drawnFrom(vec2 span, inout uint state) { return mix(span.x, span.y, drawn(state)); }

vec3 drawnThrice(inout uint state) {
    float x = drawn(state), y = drawn(state);
    return vec3(x, y, drawn(state));
}

vec3 aroundZ(float cosine, float turns) { return vec3(onCircle(turns) * sqrt(max(1.0 - cosine * cosine, 0.0)), cosine); }

struct Flight {
    vec3 start;
    vec3 velocity;
    vec3 pull;
    float drag_hz;
    float swirl_m;
    // For each axis, in radians and radians a second.
    vec3 phase;
    vec3 pace;
};

Flight launch(uint emitter, inout uint state) {
    vec3 dice = drawnThrice(state);
    vec3 in_ball = aroundZ(2.0 * dice.x - 1.0, dice.y) * pow(max(dice.z, 1e-9), 1.0 / 3.0);
    vec3 in_cylinder = vec3(onCircle(dice.y) * sqrt(dice.z), 2.0 * dice.x - 1.0).xzy;
    uint source = emitters[emitter].source;
    vec3 local = source == BOX_SOURCE ? 2.0 * dice - 1.0 : source == CYLINDER_SOURCE ? in_cylinder : in_ball;

    Flight flight;
    flight.start = emitters[emitter].position + mat3(emitters[emitter].half_x, emitters[emitter].half_y, emitters[emitter].half_z) * local;
    dice = drawnThrice(state);
    vec3 way = axesAround(emitters[emitter].direction) * aroundZ(mix(1.0, emitters[emitter].min_cosine, dice.x), dice.y);
    flight.velocity = way * mix(emitters[emitter].speed.x, emitters[emitter].speed.y, dice.z);
    flight.pull = emitters[emitter].pull;
    flight.drag_hz = emitters[emitter].drag_hz;
    flight.swirl_m = emitters[emitter].swirl_m;
    flight.phase = 2.0 * PI * drawnThrice(state);
    flight.pace = 2.0 * PI * emitters[emitter].swirl_hz * (0.5 + drawnThrice(state));
    return flight;
}

// Solves dv/dt = pull - drag × v, where the pull is gravity + drag × wind.
vec3 placeAt(Flight flight, float age_s) {
    // With little drag the exact form cancels itself away, and its series takes over.
    float x = flight.drag_hz * age_s, large = max(x, 0.1);
    float pulled = x < 0.1 ? 0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0 - x / 120.0)) : (large - 1.0 + exp(-large)) / (large * large);
    float coasted = x < 0.1 ? 1.0 - x * pulled : (1.0 - exp(-large)) / large;
    // Two waves whose paces never meet again. They start at 0, and stay within 1.
    const float OVERTONE = 2.2361;
    vec3 turn = flight.pace * age_s;
    vec3 swirl = 0.375 * (sin(flight.phase + turn) - sin(flight.phase))
               + 0.125 * (sin(flight.phase.yzx + OVERTONE * turn) - sin(flight.phase.yzx));
    return flight.start + (flight.velocity * coasted + flight.pull * (pulled * age_s)) * age_s + swirl * flight.swirl_m;
}
