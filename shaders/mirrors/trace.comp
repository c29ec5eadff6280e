#version 460
// Traces the mirrored ray of each listed pixel, and lights what it meets.
#define STORES_LIGHTS
#include "gi/lookup.glsl"
#include "gi/seen.glsl"
#include "include/brdf.glsl"
#include "include/brdf_table.glsl"
#include "include/gi_lights.glsl"
#include "include/motion.glsl"
#include "mirrors/list.glsl"
#include "mirrors/palette.glsl"
#include "mirrors/share.glsl"

// How many lights are evaluated at a hit, which is all or none; and whether surfels have the lights' full strength.
layout(push_constant) uniform LightChoice { uint exact_lights, trusts_surfels; };
layout(rg32ui) uniform readonly uimage2D indirect;
layout(rgba32ui) uniform writeonly uimage2D met;
layout(rg32ui) uniform writeonly uimage2D parts;

// Holes, panes and other mirrors that a ray gets past. The last surface shows its own light.
const int MAX_SURFACES = 8;
const float MIN_THROUGHPUT = 0.004;

// How far a ray starts from a surface. It grows with what floats can tell apart there.
float liftMetres(vec3 position) { return 1e-5 + 2e-5 * length(position) + 1e-6 * length(position + frame.camera); }

// Irradiance / π from the lights. `fallback` stands for the indirect light of a thin thing that is far from any surfel.
vec3 lightOn(vec3 position, MetSurface surface, vec3 direction, vec3 fallback, out vec3 bounced) {
    SurfelLight around = surfelLightAt(position, surface.flat_normal, -direction);
    float live = levelWeight(LEVELS - 1, position);
    // A shadow map may light the foot of a thin wall from behind, which surfels never are.
    bool is_dark = trusts_surfels != 0u && live > 0.0 && around.is_own && maxComponent(around.direct) == 0.0;
    vec3 direct = exact_lights == 0u ? around.direct * live : vec3(0.0);
    for (uint index = 0u; index < (is_dark ? 0u : exact_lights); ++index) {
        Light light = lightAt(index);
        vec3 to_light;
        float distance_m;
        vec3 lux = arrivingLight(light, position, to_light, distance_m) * max(dot(surface.normal, to_light), 0.0);
#if HAS_AREA_LIGHTS
        lux = radiusOf(light) > 0.0 && maxComponent(lux) > 0.0 ? areaLux(light, position, surface.normal) : lux;
#endif
        bool is_lit = maxComponent(lux) > 0.0 && dot(surface.flat_normal, to_light) > 0.0 && mayReach(light, position, vec3(0.0));
        direct += is_lit ? lux * (castsShadow(light) ? passedShare(light, position, surface.flat_normal, FAR, surface.passed) : vec3(1.0)) / PI : vec3(0.0);
    }
    bounced = mix(volume.sky * skyOnSurface(surface.normal), around.is_found ? around.bounced : fallback, live);
    return direct;
}

// Its specular lobe is taken to see as much light as its diffuse one.
vec3 albedoOf(MetSurface surface, vec3 direction) {
    vec2 once = albedosAt(saturate(-dot(direction, surface.normal)), surface.roughness).xy;
    vec4 fresnel = mix(vec4(vec3(surface.reflectance), saturate(surface.reflectance / DIELECTRIC_F0)), vec4(surface.base_color, 1.0), surface.metallic);
    vec3 specular = (fresnel.rgb * once.x + fresnel.a * once.y) * multipleScattering(fresnel.rgb, once.x + once.y);
    return surface.base_color * ((1.0 - surface.metallic) * (1.0 - surface.reflectance)) + specular;
}

// Whether the camera sees something that has no triangles on a pixel's ray, before it is `reach_m` long.
bool isOnScreenFirst(vec3 position, vec3 direction, float reach_m, out vec3 seen) {
#if USES_SCREEN
    vec3 hit, marched;
    bool is_marched = marchScreen(position, direction, min(reach_m, 1e3), 0.5, hit) && distance(hit, position) < 0.95 * reach_m;
    is_marched = earlierRadiance(hit, 0.03 * length(hit), true, marched) && is_marched && motionVectorAt(ivec2(project(frame.lens, hit).xy)).w > 0.0;
    vec3 end = position + direction * min(reach_m, 1e6);
    bool is_confirmed = earlierRadiance(end, 4.0 * pixelMetres(length(end)), true, seen);
    seen = is_marched ? marched : seen;
    return is_marched || is_confirmed;
#else
    return false;
#endif
}

void main() {
    ivec2 pixel;
    if (!ownPixel(pixel)) return;
    Surface own = unpackSurface(imageLoad(surfaces, pixel));
    vec3 position = positionAt(frame.lens, pixel, depthAt(pixel));
    vec3 direction = reflect(-raisedView(own.normal, towardsCamera(position)), own.normal);
    // A normal map can send the ray into its own triangle.
    direction = normalize(direction + own.flat_normal * max(0.01 - dot(direction, own.flat_normal), 0.0));
    float beam_m = metresToCamera(position), first_m = FAR;
    // The rasteriser snaps vertices, so a surface that is seen at a slant lies a little off its depth.
    position += (own.flat_normal + freeWay(position, own.flat_normal)) * (liftMetres(position) + 0.05 * pixelMetres(beam_m));
    vec3 start = position, first_direction = direction, seen = vec3(0.0), throughput = vec3(1.0), kept_share = vec3(0.0);
    Met kept = Met(vec3(0.0), direction, 0.0, 0.0, 0.0);

    for (int left = MAX_SURFACES; left > 0 && maxComponent(throughput) > MIN_THROUGHPUT; --left) {
        Hit hit = nearestHit(position + frame.camera, direction);
        bool is_sky = hit.triangle == NONE;
        hit.triangle = is_sky ? 0u : hit.triangle;
        hit.distance_m = is_sky ? 0.0 : hit.distance_m;
        position += direction * hit.distance_m;
        beam_m += hit.distance_m;
        MetSurface surface = surfaceAt(hit, direction, pixelMetres(beam_m));
        bool passes = left > 1 && maxComponent(surface.passed) > 0.0;
        float mirrored = left > 1 && !passes ? surface.metallic * mirrorShare(surface.roughness) : 0.0;
        first_m = left == MAX_SURFACES && !is_sky && !passes && mirrored == 0.0 ? hit.distance_m : first_m;
        seen += throughput * (is_sky ? volume.sky * skyMirrored(direction) : surface.emission * surface.coverage);
        vec3 lit_share = is_sky ? vec3(0.0) : throughput * albedoOf(surface, direction) * (surface.coverage * (1.0 - mirrored));
        throughput *= is_sky ? vec3(0.0) : passes ? surface.passed : schlick(vec4(surface.base_color, 1.0), saturate(-dot(direction, surface.normal))) * mirrored;
        vec3 place = position, arrival = direction, turned = reflect(direction, surface.normal);
        position += surface.flat_normal * (liftMetres(position) * (passes ? -1.0 : 1.0));
        direction = passes ? direction : normalize(turned + surface.flat_normal * max(0.01 - dot(turned, surface.flat_normal), 0.0));
        if (maxComponent(lit_share) > 0.0) {
            vec3 bounced;
            seen += lit_share * lightOn(place, surface, arrival, unpackRgbe(imageLoad(indirect, pixel).x), bounced);
            bool is_kept = luminance(lit_share) > luminance(kept_share);
            seen += is_kept ? kept_share * kept.bounced : lit_share * bounced;
            if (is_kept) {
                float cell_m = cellMetres(min(levelAt(place, 0.5), LEVELS - 1));
                kept = Met(bounced, surface.flat_normal, dot(place, surface.flat_normal), cell_m / pixelMetres(beam_m), 0.0);
                kept_share = lit_share;
            }
        }
    }
    vec3 shown;
    if (isOnScreenFirst(start, first_direction, first_m, shown)) {
        seen = shown;
        kept_share = vec3(0.0);
    }
    // A facet turns the ray by twice its slope.
    float way_m = min(first_m, 1e6), alpha = alphaOf(unpackTopByte(imageLoad(surfaces, pixel).y));
    kept.lobe_px = 2.0 * alpha * way_m / pixelMetres(metresToCamera(start) + way_m);
    bool is_sound = luminance(seen + kept_share * kept.bounced) < FAR;
    imageStore(met, pixel, packMet(kept));
    imageStore(parts, pixel, is_sound ? uvec4(packRgbe(seen), packRgbe(kept_share), 0u, 0u) : uvec4(0u));
}
