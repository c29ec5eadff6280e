// The virtual lights in fixtures, and what they leave to surfels. `photons.rs` makes them.
#include "gi/volume.glsl"
#include "include/random.glsl"

// One ray stands for a wide bin, and a surface that it meets lies farther off elsewhere in that bin.
const float DEPTH_SLACK = 1.25;

// The least depth that a code stands for.
float depthMetres(uint code) { return volume.finest_m * (code == 0u ? 0.0 : code == 1u ? DEPTH_CELLS.x : code == 2u ? DEPTH_CELLS.y : DEPTH_CELLS.z); }

// The share of a hop of light that photons have carried, and that surfels must leave out.
float photonShare(float hop_m) { return saturate((depthMetres(2u) - hop_m) / (depthMetres(2u) - depthMetres(1u))); }

mat3 depthAxes(EmitterSample light) {
    vec3 tangent = unpackSigned(light.tangent, 10);
    tangent = normalize(tangent - light.normal * dot(tangent, light.normal));
    return mat3(tangent, cross(light.normal, tangent), light.normal);
}

float ringShift(EmitterSample light) { return (float(int(light.tangent >> 30)) + 0.5) / 4.0; }

// The ring and the sector of a light's depth map that a unit direction falls in.
vec2 depthBin(EmitterSample light, vec3 direction) {
    vec2 aside = (direction * depthAxes(light)).xy;
    vec2 bin = vec2(dot(aside, aside) * (DEPTH_RINGS - 1.0) + ringShift(light), fract(atan(aside.y, aside.x + 1e-9) / (2.0 * PI)) * DEPTH_SECTORS);
    return min(floor(bin), vec2(DEPTH_RINGS, DEPTH_SECTORS) - 1.0);
}

uint depthCode(EmitterSample light, vec2 bin) {
    uint index = uint(bin.x * DEPTH_SECTORS + bin.y);
    uvec2 pair = index < 32u ? light.depths.xy : light.depths.zw;
    return ((index & 16u) == 0u ? pair.x : pair.y) >> 2u * (index & 15u) & 3u;
}

// The share of a light that its fixture lets go on to a point.
float shareBeyondFixture(EmitterSample light, vec3 direction, float hop_m) {
    uint code = depthCode(light, depthBin(light, direction));
    return float(code > 1u || (code == 1u && hop_m < DEPTH_SLACK * depthMetres(2u))) * (1.0 - photonShare(hop_m));
}

// A point that the light is known to see, on the way to one in a direction and clear of the fixture if it can be.
vec3 clearPoint(EmitterSample light, vec3 direction, float hop_m) {
    vec2 bin = depthBin(light, direction), ring = saturate((bin.x - ringShift(light) + vec2(0.0, 1.0)) / (DEPTH_RINGS - 1.0));
    float sine2 = 0.5 * (ring.x + ring.y);
    vec3 along_ray = depthAxes(light) * vec3(onCircle((bin.y + 0.5) / DEPTH_SECTORS) * sqrt(sine2), sqrt(1.0 - sine2));
    return light.position + along_ray * min(CLEAR_SHARE * depthMetres(depthCode(light, bin)), 0.7 * hop_m);
}

// Two corners for the box around each fixture's lights, and then three for each triangle.
layout(std430) readonly buffer OccluderBlock { vec4 occluders[]; };

// Whether virtual lights stand for a surface. The screen's light on it must then not count as well.
bool isInFixture(vec3 position, bool is_asked) {
    bool is_inside = false;
    for (uint at = 0u; at < (is_asked ? 2u * volume.fixture_boxes : 0u) && !is_inside; at += 2u) {
        is_inside = position == clamp(position, occluders[at].xyz, occluders[at + 1u].xyz);
    }
    return is_inside;
}

// Baked light that stays as it is has the bounces within a fixture, which its virtual lights give already.
bool isCountedTwice(vec3 position, uint place) {
    return HAS_FIXTURES != 0 && isInFixture(position, volume.keeps_bake != 0u && (place & OF_OBJECT) == 0u);
}

// Close to a light, its depth map cannot tell the inside of a shade from the wall behind it. Its triangles can.
bool needsOccluders(EmitterSample light, float hop_m) { return light.occluders != 0u && hop_m < depthMetres(2u); }

bool isOccluded(EmitterSample light, vec3 position, vec3 normal, bool is_asked) {
    float lift_m = OCCLUDER_ERROR_CELLS * volume.finest_m;
    vec3 from = position + normal * lift_m, way = light.position + light.normal * lift_m - from;
    bool is_hit = false;
    for (uint at = 2u * volume.fixture_boxes + 3u * (light.occluders >> 16), end = is_asked ? at + 3u * (light.occluders & 0xffffu) : 0u; at < end && !is_hit; at += 3u) {
        vec3 a = occluders[at].xyz - from, b = occluders[at + 1u].xyz - from, c = occluders[at + 2u].xyz - from;
        vec3 volumes = way * mat3(cross(b, c), cross(c, a), cross(a, b));
        float along = dot(a, cross(b, c)) / (volumes.x + volumes.y + volumes.z);
        is_hit = (minComponent(volumes) >= 0.0 || maxComponent(volumes) <= 0.0) && along > 0.0 && along < 1.0;
    }
    return is_hit;
}
