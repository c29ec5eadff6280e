// conelight's GI for forward and see-through surfaces. It declares no binding: pass it the froxels of the frame's lighting, with
// the sampler that came with them.
#ifndef CONELIGHT_GLSL
#define CONELIGHT_GLSL

// Irradiance / pi, times the frame's exposure, at a point that the camera sees.
//   screen_uv  from (0, 0) at the first corner of the G-buffer to (1, 1): gl_FragCoord.xy over its size
//   depth_m    in metres, along the view's axis
//   normal     of unit length, in the world's axes; with a reflected direction, the result serves as a rough reflection
vec3 conelightIrradiance(sampler3D froxels, vec2 screen_uv, float depth_m, vec3 normal) {
    const float SLICES = 24.0, NEAR_M = 0.25, FAR_M = 256.0;
    float slice = clamp(log2(max(depth_m, NEAR_M) / NEAR_M) / log2(FAR_M / NEAR_M) * SLICES, 0.5, SLICES - 0.5);
    vec3 layers = (slice + (vec3(0.0, 1.0, 2.0) + 3.0 * vec3(lessThan(normal, vec3(0.0)))) * SLICES) / (6.0 * SLICES);
    return textureLod(froxels, vec3(screen_uv, layers.x), 0.0).rgb * (normal.x * normal.x)
         + textureLod(froxels, vec3(screen_uv, layers.y), 0.0).rgb * (normal.y * normal.y)
         + textureLod(froxels, vec3(screen_uv, layers.z), 0.0).rgb * (normal.z * normal.z);
}

#endif
