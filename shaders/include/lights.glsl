// Point, spot, rectangle and directional lights, and their shadow maps.
#include "shared.glsl"
#include "include/math.glsl"

layout(std140) uniform LightBlock { Light lights[MAX_LIGHTS]; };
layout(std140) uniform ShadowBlock { Shadows shadows; };
uniform sampler2DShadow shadow_atlas;

mat3 axesOf(Light light) { return mat3(light.right, cross(light.direction, light.right), light.direction); }

bool castsShadow(Light light) { return light.tiles.w >> 31 == 0u; }

// The share of a lamp's light that its range leaves.
float fadeOf(Light light, float distance_m) { return max(1.0 - square(square(distance_m / light.range_m)), 0.0); }

// Lux on a surface at `position` that faces the light. A rectangle counts as a point at its centre.
vec3 arrivingLight(Light light, vec3 position, out vec3 to_light, out float distance_m) {
    vec3 offset = light.position - position;
    bool is_sun = light.kind == SUN;
    distance_m = is_sun ? FAR : max(length(offset), 1e-4);
    to_light = is_sun ? -light.direction : offset / distance_m;
    float cone = saturate(light.cone_offset - dot(to_light, light.direction) * light.cone_scale);
    float spread = light.kind == RECTANGLE ? cone : cone * cone;
    return light.intensity * (is_sun ? 1.0 : spread * fadeOf(light, distance_m) / square(distance_m));
}

// Which axis of a lamp's cube a direction in its own axes is nearest to. The faces are the same axes
// in turn, forwards and backwards.
uint cubeTurn(Light light, vec3 local) {
    vec3 size = light.kind == SPOT ? vec3(0.0) : abs(local);
    return size.z >= max(size.x, size.y) ? 0u : size.x >= size.y ? 1u : 2u;
}

vec3 turned(vec3 local, uint turn) { return turn == 0u ? local : turn == 1u ? local.yzx : local.zxy; }

// How many texels a filter may reach beyond what a map has to show.
float borderOf(Light light) { return min(BORDER, 0.5 * light.tile_size * (1.0 - 1.0 / COARSE_DEPTH_MARGIN)) - 1.0; }

// Where a point falls in the atlas.
struct ShadowPoint {
    // In texels, then the depth to compare.
    vec3 at;
    // How the depth of the point's own plane changes from texel to texel.
    vec2 slope;
    float texel_m;
    bool is_mapped;
    // The texels that it moves along X and along Y for each metre, and how many are left to the map's edge.
    mat2x3 per_metre;
    vec2 room;
};

// Planes that are seen more edge-on than this are treated as if they were not.
const float MIN_SHADOW_COSINE = 0.1;

// The point is first moved by `push` times the width of a texel there, to keep it clear of its own
// surface. `blend` from 0 to 1 hands over to the next cascade a little earlier.
ShadowPoint locateShadow(Light light, vec3 position, vec3 normal, vec3 push, float blend) {
    mat3 axes = axesOf(light);
    vec3 local = (position - light.position) * axes;
    normal *= axes;
    push *= axes;

    ShadowPoint point;
    uint map;
    float half_tile = 0.5 * light.tile_size;
    if (light.kind == SUN) {
        vec2 aside = abs((position * axes).xy) * (1.0 + 0.15 * blend);
        uint first = light.tiles.z & 255u, partial = light.tiles.z >> 8 & 255u, count = light.tiles.z >> 16;
        uint passed = min(uint(dot(step(CASCADE_REACH_M, vec4(max(aside.x, aside.y))), vec4(1.0))), partial);
        map = min(passed, count - 1u);
        vec4 cascade = shadows.cascades[(first + map) % shadows.cascades.length()];
        float texel_m = point.texel_m = cascade.z / half_tile;
        local += push * texel_m;
        point.at = vec3((local.xy - cascade.xy) / texel_m, -local.z / light.range_m);
        point.slope = normal.xy / min(normal.z, -MIN_SHADOW_COSINE) * (texel_m / light.range_m);
        point.is_mapped = passed < count;
        point.per_metre = mat2x3(axes) / texel_m;
    } else {
        bool is_cube = light.kind != SPOT;
        float texel = light.half_width / half_tile;
        point.texel_m = texel * (is_cube ? maxComponent(abs(local)) : local.z);
        local += push * point.texel_m;
        uint turn = cubeTurn(light, local);
        local = turned(local, turn);
        normal = turned(normal, turn);
        map = 2u * turn + uint(is_cube && local.z < 0.0);
        point.at = vec3(local.xy / texel, NEAR_M) / abs(local.z);
        point.slope = normal.xy * (NEAR_M * texel / min(dot(normal, local), -MIN_SHADOW_COSINE * length(local)));
        point.is_mapped = true;
        mat3 face = turn == 0u ? axes : turn == 1u ? mat3(axes[1], axes[2], axes[0]) : mat3(axes[2], axes[0], axes[1]);
        point.per_metre = (mat2x3(face) - outerProduct(face[2], local.xy / local.z)) / (texel * abs(local.z));
    }
    point.room = half_tile - 1.0 - abs(point.at.xy);
    uint tile = (map < 2u ? light.tiles.x : map < 4u ? light.tiles.y : light.tiles.z) >> 16u * (map & 1u) & 0xffffu;
    float columns = floor(shadows.width / light.tile_size + 1e-3), row = floor((float(tile) + 0.5) / columns);
    vec2 corner = vec2(float(tile) - row * columns, row) * light.tile_size;
    corner.y += float(light.tiles.w & 0xffffu);
    point.at.xy += corner + half_tile;
    return point;
}

// The lit share of the four texels around a place `offset` texels from the point.
float shadowTap(ShadowPoint point, vec2 offset) {
    vec3 at = point.at + vec3(offset, dot(offset, point.slope));
    return textureLod(shadow_atlas, vec3(at.xy * shadows.per_texel, at.z), 0.0);
}
