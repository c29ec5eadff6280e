#version 460
// Lights elements from the lights. New ones, of one level at a time, start their bounced light from the next.
#define DIRECT_ACCESS
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#include "gi/element.glsl"
#include "gi/walk.glsl"
#include "include/lights.glsl"
#include "lights/rectangle.glsl"
#include "lights/sight.glsl"

layout(std430) readonly buffer LightListBlock { uvec2 light_lists[]; };

// A shadow map cannot tell the two sides of a thin wall apart, so this many cells towards the light
// are checked against the cut links as well.
const float GUARDED_CELLS = 2.5;
// How far from an element's middle its light is sampled.
const float SAMPLE_CELLS = 0.33;
// The parent's light counts as at most this many cones.
const float INHERITED_CONES = 4.0;

// One of four places on the element's surface, in metres. It stays clear of any side that is cut.
vec3 samplePlace(Element element, uint word, uint index) {
    uint link = ((element.link & 6u) + 2u + index) % 6u;
    vec3 offset = (word >> link & 1u) == 0u ? linkDirection(link) * SAMPLE_CELLS : vec3(0.0);
    return metresFromCells(element.level, element.position + offset - element.normal * dot(offset, element.normal));
}

// Lux from one light, averaged over the element.
vec3 mappedLight(Element element, uint word, Page page, Light light) {
    vec3 lux = vec3(0.0);
    float lit = 0.0;
    for (uint tap = 0u; tap < page.samples; ++tap) {
        vec3 place = samplePlace(element, word, tap), to_light;
        float distance_m;
        vec3 arriving = arrivingLight(light, place, to_light, distance_m) * max(dot(element.normal, to_light), 0.0);
        // A lamp nearer than the samples are apart would give one of them any amount of light.
        arriving *= light.kind == SUN ? 1.0 : saturate(square(distance_m / (0.3 * cellMetres(element.level))));
        ShadowPoint point = locateShadow(light, place + element.normal * (page.lift * cellMetres(element.level)), element.normal, element.normal * 1.5, 0.0);
        bool is_lit = most(arriving) > 0.0 && (!point.is_mapped || shadowTap(point, vec2(0.0)) > 0.999);
        lux += is_lit ? arriving : vec3(0.0);
        lit += float(is_lit);
    }
#if HAS_RECTANGLES
    // One that is larger than the element has no peak for the samples to miss.
    if (light.kind == RECTANGLE && length(light.half_size) > 0.3 * cellMetres(element.level)) {
        vec3 position = metresFromCells(element.level, element.position);
        lux = lit * rectangleLux(outlineOf(light, position, axesAround(element.normal)));
    }
#endif
    return lux / float(page.samples);
}

vec3 directLight(Element element, uint word) {
    vec3 position = metresFromCells(element.level, element.position), sum = vec3(0.0);
    Page page = ownPage();
    // A chunk may have hundreds of lights, of which few reach one element. So they are sifted in batches,
    // first by their sights and then by their maps, in loops of their own that walk no cone.
    uint batch[32], held = 0u;
    for (uint left = light_lists[element.source].x; left + held > 0u;) {
        for (bool refills = held == 0u; refills && left > 0u && held < batch.length(); --left) {
            Light light = lights[light_lists[element.source + left].x];
            bool is_ahead = light.kind == SUN || dot(light.position - position, element.normal) > 0.0;
            batch[held] = left;
            held += uint(is_ahead && mayReach(light, position, vec3(SAMPLE_CELLS * cellMetres(element.level))));
        }
        vec3 lux = vec3(0.0), to_light = element.normal;
        float distance_m = 0.0;
        bool is_guarded = false;
        while (held > 0u && most(lux) == 0.0) {
            uvec2 entry = light_lists[element.source + batch[--held]];
            Light light = lights[entry.x];
            light.intensity *= uintBitsToFloat(entry.y);
            arrivingLight(light, position, to_light, distance_m);
            lux = mappedLight(element, word, page, light);
            is_guarded = castsShadow(light);
        }
        float guard_m = is_guarded && most(lux) > 0.0 ? min(GUARDED_CELLS * cellMetres(element.level), distance_m) : 0.0;
        Walk guard = walk(element.level, element.cell, position, to_light, 1e-6, guard_m);
        // A surface that the light is in front of, such as the ceiling behind a lamp, casts no shadow here.
        vec3 source = cellsFromMetres(guard.level, position + to_light * min(distance_m, 1e4));
        bool is_blocked = is_guarded && guard.ending == ENDED_ON_SURFACE && heightOver(guard.record.y, guard.cell, guard.link, source) < 0.0
                       && (imageLoad(elements, guard.element).z & CASTS_NO_SHADOW) == 0u;
        sum += is_blocked ? vec3(0.0) : lux;
    }
    return sum / PI;
}

// The bounced light of the parent's element that is most like this one, if it has one.
vec4 inheritedLight(Element element, uint word) {
    if (element.level == LEVELS - 1 || (word & SEES_PARENT) == 0u) return vec4(0.0);
    vec3 parent = clamp(floor(element.cell * 0.5) + volume.levels[element.level].parent_shift, 0.0, SIDE - 1.0);
    ivec3 texel = texelOf(element.level + 1, parent);
    uint cuts = imageLoad(cells, texel).x & CUT_BITS;
    if (cuts == 0u) return vec4(0.0);
    uint link = (cuts >> element.link & 1u) != 0u ? element.link : uint(findLSB(cuts));
    vec4 light = imageLoad(bounced_light, elementAt(texel, cuts, link));
    return vec4(light.rgb, min(abs(light.a), INHERITED_CONES));
}

void main() {
    Element element = ownElement();
    if (!element.exists) return;
    uint word = imageLoad(cells, texelOf(element.level, element.cell)).x;
    vec3 direct = directLight(element, word);
    vec4 bounced = imageLoad(bounced_light, element.texel);
#if !HAS_BAKE
    if (bounced.a == 0.0 && element.turn == 0u) bounced = inheritedLight(element, word);
    imageStore(bounced_light, element.texel, bounced);
#endif
    imageStore(direct_light, element.texel, uvec4(packRgbe(direct)));
    if (bounced.a < 0.0 && hasFinerCells(element)) return;
    imageStore(radiance, element.texel, recordOf(element, element.emission + element.albedo * (direct + bounced.rgb)));
}
