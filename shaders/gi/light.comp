#version 460
// Lights surfels from the lights. New ones, of one level at a time, start their bounced light from the next.
#define DIRECT_ACCESS
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#include "gi/surfel.glsl"
#include "gi/shadow_ray.glsl"
#include "gi/fixture.glsl"
#include "include/gi_lights.glsl"

layout(std430) readonly buffer LightListBlock { uvec2 light_lists[]; };

// A light's own shadows cannot tell the two sides of a thin wall apart, so this many cells towards the light
// are checked against the cut links as well.
const float GUARDED_CELLS = 2.5;
// How far from a surfel's middle its light is sampled along each axis.
const float SAMPLE_CELLS = 0.5;
// The parent's light counts as at most this many cones.
const float INHERITED_CONES = 4.0;

// One of four places on the surfel's surface, in metres. It stays clear of any side that is cut.
vec3 samplePlace(Surfel surfel, uint word, uint index) {
    uint link = ((surfel.link & 6u) + 2u + index) % 6u, across = ((surfel.link & 6u) + 2u + (index ^ 2u)) % 6u;
    // A pinwheel of four quarters, with a random point in each, so that no stripes of light fall between all points.
    vec2 jitter = SAMPLE_CELLS * unit(uvec2(surfel.seed, hash(surfel.seed)) + (index >> 1) * 0x80000000u);
    across ^= index >> 1;
    vec3 offset = linkDirection(link) * jitter.x * float(~word >> link & 1u) + linkDirection(across) * jitter.y * float(~word >> across & 1u);
    offset *= float(surfel.link != NO_LINK);
    return metresFromCells(surfel.level, surfel.position + offset - surfel.normal * dot(offset, surfel.normal));
}

// Lux from one light, averaged over the surfel.
vec3 shadowedLight(Surfel surfel, uint word, Page page, Light light, bool is_in_fixture) {
    vec3 lux = vec3(0.0), lit = vec3(0.0), own_tint = vec3(0.0);
#if HAS_PANES
    own_tint = (surfel.place & HAS_TINTS) != 0u ? tintOf(imageLoad(surfels, surfel.texel), 0u) : own_tint;
#endif
    bool is_in_the_open = surfel.link == NO_LINK ? surfel.sees != 0u : (word & CUT_BITS) == 1u << surfel.link;
    float clear_m = is_in_the_open ? 0.25 * cellMetres(surfel.level) : 0.0;
    for (uint tap = 0u; tap < page.samples; ++tap) {
        vec3 place = samplePlace(surfel, word, tap), to_light;
        float distance_m;
        vec3 arriving = arrivingLight(light, place, to_light, distance_m);
        arriving *= dot(surfel.normal, to_light) > 0.0 ? max(dot(surfel.shading_normal, to_light), 0.0) : 0.0;
        // A lamp nearer than the samples are apart would give one of them any amount of light.
        arriving *= isDistant(light) ? 1.0 : saturate(square(distance_m / (0.3 * cellMetres(surfel.level))));
#if HAS_FIXTURES
        arriving *= is_in_fixture ? 1.0 - photonShare(distance_m) : 1.0;
#endif
#if CONE_SHADOWS
        vec3 passed = vec3(1.0);
        if (castsShadow(light) && maxComponent(arriving) > 0.0) passed = passedByCones(surfel.level, surfel.cell, place, to_light, distance_m);
#else
        vec3 passed = passedShare(light, place + surfel.normal * (page.lift * cellMetres(surfel.level)), surfel.normal, clear_m, own_tint);
#endif
        lux += arriving * passed;
        lit += maxComponent(arriving) > 0.0 ? passed : vec3(0.0);
    }
#if HAS_AREA_LIGHTS
    // One that is larger than the surfel has no peak for the samples to miss.
    if (radiusOf(light) > 0.3 * cellMetres(surfel.level)) {
        lux = lit * areaLux(light, metresFromCells(surfel.level, surfel.position), surfel.shading_normal);
    }
#endif
    return lux / float(page.samples);
}

#if HAS_FEW_LIGHTS
float chancePerImportance(Surfel surfel, vec3 position) { return FAR; }
float chanceOf(uvec2 entry, float per_importance, Surfel surfel, vec3 position) { return 1.0; }
#else
float importanceAt(uint index, float strength, Surfel surfel, vec3 position) {
    float cell_m = cellMetres(surfel.level);
    return importanceOf(index, position, vec3(SAMPLE_CELLS * cell_m), cell_m) * abs(strength);
}

// What turns a lamp's importance into its chance of being picked.
float chancePerImportance(Surfel surfel, vec3 position) {
    uint count = light_lists[surfel.source].x;
    float total = 0.0;
    for (uint left = count > MAX_SURFEL_LAMPS ? count : 0u; left > 0u; --left) {
        uvec2 entry = light_lists[surfel.source + left];
        float importance = importanceAt(entry.x, uintBitsToFloat(entry.y), surfel, position);
        total += importance < 1e-6 * SUN_IMPORTANCE ? importance : 0.0;
    }
    return total > 0.0 ? 0.5 * float(MAX_SURFEL_LAMPS) / total : FAR;
}

float chanceOf(uvec2 entry, float per_importance, Surfel surfel, vec3 position) {
    return min(importanceAt(entry.x, uintBitsToFloat(entry.y), surfel, position) * per_importance, 1.0);
}
#endif

// The surfel is read again for each step, so that it takes no registers in between.
vec3 directLight(Surfel surfel, uint word) {
    vec3 position = metresFromCells(surfel.level, surfel.position), sum = vec3(0.0);
    Page page = ownPage();
    // A chunk may have hundreds of lights, of which few reach one surfel. So they are sifted in batches,
    // first by their reach and then by their shadows, in loops of their own that trace no cone.
    // A batch is a stack of their places in the list, in 16 bits each.
    const uint BATCH = 8u;
    uvec4 batch = uvec4(0u);
    uint held = 0u;
    float per_importance = chancePerImportance(surfel, position);
    for (uint left = light_lists[surfel.source].x; left + held > 0u;) {
        surfel = ownSurfel();
        position = metresFromCells(surfel.level, surfel.position);
        for (bool refills = held == 0u; refills && left > 0u && held < BATCH; --left) {
            uvec2 entry = light_lists[surfel.source + left];
            if (unit(hash(surfel.seed) + left * GOLDEN_STEP) * 0.9999 < chanceOf(entry, per_importance, surfel, position)) {
                Light light = lightAt(entry.x);
                bool is_ahead = isDistant(light) || dot(light.position - position, surfel.normal) > 0.0;
                bool is_held = is_ahead && mayReach(light, position, vec3(SAMPLE_CELLS * cellMetres(surfel.level)));
                batch = is_held ? batch << 16 | uvec4(left, batch.xyz >> 16) : batch;
                held += uint(is_held);
            }
        }
        vec3 lux = vec3(0.0), to_light = surfel.normal;
        float distance_m = 0.0, unresolved_m = 0.0;
        bool is_guarded = false;
        while (held > 0u && maxComponent(lux) == 0.0) {
            uvec2 entry = light_lists[surfel.source + (batch.x & 0xffffu)];
            batch = batch >> 16 | uvec4(batch.yzw << 16, 0u);
            held -= 1u;
            Light light = lightAt(entry.x);
            light.intensity *= abs(uintBitsToFloat(entry.y)) / chanceOf(entry, per_importance, surfel, position);
            unresolved_m = unresolvedMetres(light, position);
            arrivingLight(light, position, to_light, distance_m);
            lux = shadowedLight(surfel, word, page, light, int(entry.y) < 0 && surfel.casts_shadow);
            is_guarded = castsShadow(light);
        }
#if !CONE_SHADOWS
        surfel = ownSurfel();
        position = metresFromCells(surfel.level, surfel.position);
        float guard_m = is_guarded && maxComponent(lux) > 0.0 ? min(max(GUARDED_CELLS * cellMetres(surfel.level), min(unresolved_m, 0.5 * distance_m)), distance_m) : 0.0;
        Cone guard = traverseDda(surfel.level, surfel.cell, position, to_light, 1e-6, guard_m, AS_GUARD);
        // A surface that the light is in front of, such as the ceiling behind a lamp, casts no shadow here.
        vec3 source = cellsFromMetres(guard.level, position + to_light * min(distance_m, 1e4));
        bool is_blocked = is_guarded && guard.ending == ENDED_ON_SURFACE && heightOver(guard.record.y, guard.cell, guard.link, source) < 0.0
                       && !letsLightsThrough(guard.surfel) && !isSeeThrough(guard.surfel);
        // The centre of a path vertex's cell may lie behind the next slat.
        is_blocked = is_blocked && !(surfel.sees != 0u && hasAperture(guard.record.y));
        lux = is_blocked ? vec3(0.0) : lux;
#endif
        sum += lux;
    }
    return sum / PI;
}

// The bounced light of the parent's surfel that is most like this one, if it has one.
vec4 inheritedLight(Surfel surfel, uint word) {
    if (surfel.level == LEVELS - 1 || (word & SEES_PARENT) == 0u) return vec4(0.0);
    vec3 parent = clamp(floor(surfel.cell * 0.5) + volume.levels[surfel.level].parent_shift, 0.0, SIDE - 1.0);
    ivec3 texel = texelOf(surfel.level + 1, parent);
    uint cuts = imageLoad(cells, texel).x & CUT_BITS;
    if (cuts == 0u || surfel.link == NO_LINK) return vec4(0.0);
    uint link = (cuts >> surfel.link & 1u) != 0u ? surfel.link : uint(findLSB(cuts));
    vec4 light = imageLoad(bounced_light, surfelAt(texel, cuts, link));
    return vec4(light.rgb, min(abs(light.a), INHERITED_CONES));
}

void main() {
    Surfel surfel = ownSurfel();
    if (!surfel.exists) return;
    uint word = imageLoad(cells, texelOf(surfel.level, surfel.cell)).x;
    vec3 direct = (surfel.sees & SEES_MEAN) == SEES_MEAN ? vec3(0.0) : directLight(surfel, word);
    surfel = ownSurfel();
    vec4 bounced = imageLoad(bounced_light, surfel.texel);
#if !HAS_BAKE
    if (bounced.a == 0.0 && surfel.turn == 0u) bounced = inheritedLight(surfel, word);
    imageStore(bounced_light, surfel.texel, bounced);
#endif
    imageStore(direct_light, surfel.texel, uvec4(packRgbe(direct)));
    if (bounced.a < 0.0 && hasFinerCells(surfel)) return;
    bounced *= float(!isCountedTwice(metresFromCells(surfel.level, surfel.position), surfel.place));
    imageStore(radiance, surfel.texel, recordOf(surfel, surfel.emission + surfel.albedo * (direct + bounced.rgb)));
}
