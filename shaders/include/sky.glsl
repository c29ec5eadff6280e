// The sky towards a direction, as a multiple of its mean radiance. See `scene/sky`.
#if HAS_SKY_MAP
uniform sampler2D sky_sharp, sky_soft, sky_diffuse;

vec2 skyPlace(vec3 direction) {
    // The angle around the zenith is undefined at the zenith itself.
    float around = atan(direction.z, direction.x == 0.0 ? 1e-20 : direction.x);
    return vec2(around / radians(360.0) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / radians(180.0));
}

// Only an eye sees the sun, which is a light to all else.
vec3 skySeen(vec3 direction) {
    vec4 texel = textureLod(sky_sharp, skyPlace(direction), 0.0);
    return texel.rgb * (1.0 + texel.a);
}
vec3 skyMirrored(vec3 direction) { return textureLod(sky_sharp, skyPlace(direction), 0.0).rgb; }
vec3 skyInCone(vec3 direction) { return textureLod(sky_soft, skyPlace(direction), 0.0).rgb; }
// Irradiance / π under the open sky.
vec3 skyOnSurface(vec3 normal) { return textureLod(sky_diffuse, skyPlace(normal), 0.0).rgb; }
#else
#define skySeen(direction) 1.0
#define skyMirrored(direction) 1.0
#define skyInCone(direction) 1.0
#define skyOnSurface(normal) 1.0
#endif
