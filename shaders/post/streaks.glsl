// What the two passes of motion blur share. A streak is half of the way, in pixels, that a point goes
// while the shutter is open.
#include "include/frame.glsl"

layout(push_constant) uniform ShutterBlock { Shutter shutter; };

// The steps that a tile's longest streak is kept in.
const float STEPS_PER_PIXEL = 16.0, STEPS_PER_TURN = 65536.0;

// The length is in the upper half, so the larger of two is the longer, whichever comes first.
uint packStreak(vec2 streak) {
    uint steps = uint(length(streak) * STEPS_PER_PIXEL + 0.5);
    return steps == 0u ? 0u : steps << 16 | uint(int(round(atan(streak.y, streak.x) / (2.0 * PI) * STEPS_PER_TURN))) & 0xffffu;
}

float lengthOfStreak(uint bits) { return float(bits >> 16) / STEPS_PER_PIXEL; }
float turnsOfStreak(uint bits) { return float(bits & 0xffffu) / STEPS_PER_TURN; }
