// The sky towards a direction, as a multiple of its mean radiance. See `scene/sky`.
// Only `skySeen` has the sun, which is a light to all but the eye. `skyOnSurface` is irradiance / π under the open sky.
#include "shared.glsl"

#if SKY_IS_PHOTO
#include "sky/place.glsl"
uniform sampler2D sky_sharp, sky_soft, sky_diffuse;
#define skyTexel(map, direction) textureLod(map, skyPlace(direction), 0.0)

vec3 skySeen(vec3 direction) {
    vec4 texel = skyTexel(sky_sharp, direction);
    return texel.rgb * (1.0 + texel.a);
}
#elif SKY_IS_DAY
#include "sky/bodies.glsl"
uniform samplerCube sky_sharp, sky_soft, sky_diffuse;
#define skyTexel(map, direction) textureLod(map, direction, 0.0)

vec3 skySeen(vec3 direction) {
    vec4 texel = skyTexel(sky_sharp, direction);
    return texel.rgb + bodiesTowards(direction) * max(1.0 - texel.a / HIDING_OPACITY, 0.0);
}
#else
#define skyTexel(map, direction) vec4(1.0)
#define skySeen(direction) 1.0
#endif

#define skyMirrored(direction) skyTexel(sky_sharp, direction).rgb
#define skyInCone(direction) skyTexel(sky_soft, direction).rgb
#define skyOnSurface(normal) skyTexel(sky_diffuse, normal).rgb
