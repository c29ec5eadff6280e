// The renderer's lights as GI asks for them. Positions are relative to the camera.
//
// Besides what stands here, GI uses `lightAt` with its `position` and `intensity`, and `arrivingLight`,
// `castsShadow`, `importanceOf` and `mayReach`.
#include "include/lights.glsl"
#include "lights/coarse_depth.glsl"
#include "lights/rectangle.glsl"

#define HAS_AREA_LIGHTS HAS_RECTANGLES

bool isDistant(Light light) { return light.kind == SUN; }

// It may let light through a wall within a few texels of the point. Unless the point is known to be `clear_m` away from
// all walls, shadows are made a texel wider. With CONE_SHADOWS there are no maps, and the caller casts them.
vec3 passedShare(Light light, vec3 position, vec3 normal, float clear_m, vec3 own_transmittance) {
#if CONE_SHADOWS
    return vec3(1.0);
#else
    ShadowPoint point = locateShadow(light, position, normal, normal * 1.5, 0.0);
    vec4 tap = tintedTap(point, vec2(0.0));
    return (point.texel_m < clear_m ? tap.a : float(tap.a > 0.999)) * tintOfTaps(light, point, tap, own_transmittance);
#endif
}

// How far towards a light its shadows may have missed a wall.
float unresolvedMetres(Light light, vec3 position) {
#if HAS_COARSE_MAPS
    float texel_m = texelMetres(light, position);
    return texel_m > COARSE_TEXEL_M ? GUARDED_TEXELS * texel_m : 0.0;
#else
    return 0.0;
#endif
}

// 0 for a light with no area.
float radiusOf(Light light) { return light.kind == RECTANGLE ? length(light.half_size) : 0.0; }

// From the whole of a light with an area, before shadows.
vec3 areaLux(Light light, vec3 position, vec3 normal) { return rectangleLux(outlineOf(light, position, axesAround(normal))); }
