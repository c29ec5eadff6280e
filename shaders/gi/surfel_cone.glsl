// One sample of the light that bounces onto a surfel.
#include "gi/surfel.glsl"
#include "gi/emitters.glsl"
#include "gi/guide.glsl"

// Irradiance / π, with the luminance of the sky's part in alpha. Each `turn` gives another cone.
vec4 sampleBounce(Surfel surfel, uint turn) {
    vec3 position = metresFromCells(surfel.level, surfel.position), cell = surfel.cell;
    vec2 point = unit(uvec2(surfel.seed, hash(surfel.seed)) + turn * R2_STEP);
    vec3 direction = directionAround(surfel.shading_normal, point);
    uint sees = 0u;
#if HAS_DETAILS
    // The vertex of a path sees the next one, or what lies along the path's last ray.
    vec3 along_path = normalize(unpackSigned(surfel.sees >> DIRECTION_SHIFT, 6) + 1e-6);
    vec3 signs = (surfel.sees & SEES_CONE) != 0u ? sign(along_path) : 1.0 - 2.0 * vec3(ivec3(uvec3(surfel.sees) >> uvec3(2, 3, 4) & 1u));
    vec3 landing = cell + round(unpackSigned(surfel.sees >> 2, 4) * 7.0);
    sees = surfel.sees & SEES_MEAN;
    sees = sees != SEES_MEAN && isObjectInTheWay(surfel.level, floor(surfel.position), signs, surfel.place) ? 0u : sees;
    bool is_outside = sees == SEES_CONE && !isInWindow(landing);
    if (sees == SEES_CONE) {
        direction = along_path;
        cell = is_outside ? cell : landing;
    }
#else
    const bool is_outside = false;
#endif
    // Its guide and its bin, which take one register in this form.
    uint trained = sees == 0u ? guideOf(surfel.level, cell, surfel.shading_normal) << 6 | choiceOf(point, 1.0) & 63u : ~0u;
    bool is_traced = (sees & SEES_SURFEL) == 0u && !is_outside;
    Cone path = traverseDda(surfel.level, cell, position, direction, volume.spread, is_traced ? FAR : -FAR, AS_GATHERER);
#if HAS_DETAILS
    if (!is_traced) {
        Level window = volume.levels[surfel.level];
        bool is_in_sky = landing != clamp(landing, window.scene_first, window.scene_last);
        path.surfel = surfelBeside(surfel.texel, surfel.sees);
        path.record = is_outside ? uvec2(0u) : imageLoad(radiance, path.surfel).xy;
        path.ending = !is_outside ? ENDED_ON_SURFACE : is_in_sky ? ENDED_IN_SKY : ENDED_LOST;
    }
#endif
    vec3 light = sees == SEES_MEAN ? vec3(0.0) : radianceSeen(path, direction);
    float from_sky = skyPartOf(light, path, direction);
#if HAS_DETAILS
    for (uint index = 1u, count = sees == SEES_MEAN ? surfel.sees >> 2 : 0u; index <= count; ++index) {
        path.surfel = surfelBeside(surfel.texel, details[surfel.sees_at + index]);
        vec3 part = unpackRgbe(imageLoad(radiance, path.surfel).x) / float(count);
        light += part;
        from_sky += skyPartOf(part, path, direction);
    }
#endif
#ifdef TRAINS_GUIDES
    vec4 mean = imageLoad(bounced_light, surfel.texel);
    trainGuide(trained >> 6, choiceOf(vec2(0.0), 1.0) | trained & 63u, luminance(light), trained != ~0u && abs(mean.a) >= 2.0 ? luminance(mean.rgb) : 0.0);
#endif
#if HAS_EMITTERS
    // A path sees emitters as often as it gets out into the open.
    uint fleeting;
    vec3 from_emitter = sampleEmittersRis(surfel.level, cell, position, surfel.shading_normal, ~surfel.seed + turn * GOLDEN_STEP, true, direction, fleeting);
    light += is_traced ? from_emitter : vec3(0.0);
#endif
    return vec4(light, from_sky);
}
