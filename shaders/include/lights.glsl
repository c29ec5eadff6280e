// Point, spot, rectangle and directional lights, and their shadow maps.
#include "shared.glsl"
#include "include/math.glsl"
#include "lights/tint_depth.glsl"

#if HAS_FEW_LIGHTS && !defined(STORES_LIGHTS)
// All invocations read the same one, which a uniform buffer does best. A shader that has none to spare says so.
layout(std140) uniform LightBlock { Light lights[3]; };
#else
layout(std430) readonly buffer LightBlock { Light lights[]; };
#endif
layout(std430) readonly buffer ReachBlock { Reach reaches[]; };
// The entries of those that may reach something in the camera's frustum.
layout(std430) readonly buffer InViewBlock { uint lights_in_view[]; };
layout(std140) uniform ShadowBlock { Shadows shadows; };
uniform sampler2DShadow shadow_atlas;
// What see-through surfaces take of the light before that depth, and the `tintDepth` of the first.
uniform sampler2D shadow_tints;
layout(std430) readonly buffer ProfileBlock { float profiles[]; };

Light lightAt(uint index) {
    Light light = lights[index];
    light.position -= shadows.camera;
    return light;
}

uint indexOf(uint entry) { return entry & IS_RECTANGLE - 1u; }

float weightOf(uint entry) { return unpackHalf2x16(entry).y; }

uint weighed(uint entry, float weight) { return entry & 0xffffu | packHalf2x16(vec2(0.0, min(weightOf(entry) * weight, 6e4))); }

// It may stand for several.
Light lightOf(uint entry) {
    Light light = lightAt(indexOf(entry));
    light.intensity *= weightOf(entry);
    return light;
}

// A sun gives more than any lamp.
const float SUN_IMPORTANCE = 1e30;

// About what a light gives a box, if it may get there. A lamp counts as at least `near_m` away.
float importanceOf(uint index, vec3 centre, vec3 half_size, float near_m) {
    Reach reach = reaches[index];
    centre += shadows.camera;
    vec3 way = max(abs(reach.position - centre) - half_size, 0.0), slack = half_size + 1e-3 + 1e-5 * abs(centre);
    bool is_reached = all(lessThanEqual(reach.low, centre + slack)) && all(greaterThanEqual(reach.high, centre - slack));
    return reach.is_sun != 0u ? SUN_IMPORTANCE : is_reached ? max(reach.candela / max(dot(way, way), near_m * near_m + 1e-12), 1e-30) : 0.0;
}

// The weight of a lamp that is picked with a chance, or 0. It fades as its `dice` nears that chance, so that no lamp pops in.
float pickedWeight(float chance, float dice) {
    float fade = min(chance, 1.0 - chance);
    return chance >= 1.0 ? 1.0 : chance > 0.0 ? saturate(0.5 + (chance - dice) / fade) / chance : 0.0;
}

// The width of a texel of a lamp's map, at the most.
float texelMetres(Light light, vec3 position) {
    return light.kind == SUN || light.tiles.w >> 31 != 0u ? 0.0 : 2.0 * light.half_width / light.tile_size * distance(position, light.position);
}

mat3 axesOf(Light light) { return mat3(light.right, cross(light.direction, light.right), light.direction); }

bool castsShadow(Light light) { return light.tiles.w >> 31 == 0u; }

// The share of a lamp's light that its range leaves.
float fadeOf(Light light, float distance_m) { return max(1.0 - square(square(distance_m / light.range_m)), 0.0); }

// The share of its strongest that a lamp sends along a way. `Profile::share` is its twin.
float profileShare(Light light, vec3 way) {
#if HAS_PROFILES
    vec3 local = way * axesOf(light);
    vec2 at = vec2(acos(clamp(local.z, -1.0, 1.0)) / PI, fract(atan(-local.y, local.x + 1e-20) / (2.0 * PI)));
    at = min(at * (PROFILE_SIZE - 1.0), PROFILE_SIZE - 1.001);
    bool has_profile = light.kind != RECTANGLE && light.half_size.y > 0.0;
    int row = int(PROFILE_SIZE.x), first = int(at.x) + row * (int(at.y) + (has_profile ? int((light.half_size.y - 1.0) * PROFILE_SIZE.y) : 0));
    vec2 rows = mix(vec2(profiles[first], profiles[first + row]), vec2(profiles[first + 1], profiles[first + row + 1]), fract(at.x));
    return has_profile ? mix(rows.x, rows.y, fract(at.y)) : 1.0;
#else
    return 1.0;
#endif
}

bool hasSize(Light light) { return light.half_size.x > 0.0; }

// Lux on a surface at `position` that faces the light. A rectangle counts as a point at its centre.
vec3 arrivingLight(Light light, vec3 position, out vec3 to_light, out float distance_m) {
    vec3 offset = light.position - position;
    bool is_sun = light.kind == SUN;
    distance_m = is_sun ? FAR : max(length(offset), 1e-4);
    to_light = is_sun ? -light.direction : offset / distance_m;
    float cone = saturate(light.cone_offset - dot(to_light, light.direction) * light.cone_scale);
    float spread = light.kind == RECTANGLE ? cone : cone * cone * profileShare(light, -to_light);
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
    vec3 local = (position + normal * (shadows.stray_m.x + shadows.stray_m.y * length(position)) - light.position) * axes;
    normal *= axes;
    push *= axes;

    ShadowPoint point;
    uint map;
    float half_tile = 0.5 * light.tile_size;
    if (light.kind == SUN) {
        vec2 aside = abs((position * axes).xy) * (1.0 + 0.15 * blend);
        uint first = light.tiles.z >> 16 & 255u;
        map = 0u;
        for (uint finer = 0u; finer < light.tiles.z >> 24; ++finer) {
            map += uint(max(aside.x, aside.y) >= shadows.cascades[(first + finer) % shadows.cascades.length()].w);
        }
        vec4 cascade = shadows.cascades[(first + map) % shadows.cascades.length()];
        float texel_m = point.texel_m = cascade.z / half_tile;
        local += push * texel_m;
        point.at = vec3((local.xy - cascade.xy) / texel_m, -local.z / light.range_m);
        point.slope = normal.xy / min(normal.z, -MIN_SHADOW_COSINE) * (texel_m / light.range_m);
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

// What panes take of the light there, and in alpha the lit share.
vec4 tintedTap(ShadowPoint point, vec2 offset) {
#if HAS_SHADOW_TINTS
    return vec4(textureLod(shadow_tints, (point.at.xy + offset) * shadows.per_texel, 0.0).rgb, shadowTap(point, offset));
#else
    return vec4(0.0, 0.0, 0.0, shadowTap(point, offset));
#endif
}

// The share of the light in a sum of such taps that gets through the panes. An opaque surface, whose `own` share is 0,
// lies behind all that the map has. Anything else may lie before them, or be one of them.
vec3 tintOfTaps(Light light, ShadowPoint point, vec4 taps, vec3 own) {
#if HAS_SHADOW_TINTS
    vec3 tint = saturate(1.0 - taps.rgb / max(taps.a, 1e-3));
    float first = texelFetch(shadow_tints, clamp(ivec2(point.at.xy), ivec2(0), textureSize(shadow_tints, 0) - 1), 0).a;
    bool is_behind = tintDepth(point.at.z, light.kind == SUN) < first - 1.0 / 255.0;
    return maxComponent(own) == 0.0 ? tint : is_behind ? min(tint / max(own, 1.0 / 255.0), 1.0) : vec3(1.0);
#else
    return vec3(1.0);
#endif
}

// The share of a light that gets to a point in the air. One that `may_touch` a wall has to be lit in all four texels.
vec3 passedInAir(Light light, vec3 position, vec3 to_light, bool may_touch) {
    // A shadow map is drawn a texel deep.
    const float PUSH_TEXELS = 2.0;
    ShadowPoint point = locateShadow(light, position, to_light, to_light * -PUSH_TEXELS, 0.0);
    // A sun's maps end with the scene, and the air does not.
    point.at.z = max(point.at.z, 0.0);
    vec4 tap = tintedTap(point, vec2(0.0));
    return light.kind != SUN || min(point.room.x, point.room.y) > 0.0 ? (may_touch ? step(0.999, tap.a) : tap.a) * tintOfTaps(light, point, tap, vec3(1.0)) : vec3(1.0);
}
