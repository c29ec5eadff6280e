// A designer's volumes and fog. Positions are relative to the camera.
#include "shared.glsl"
#include "include/math.glsl"

layout(std140) readonly buffer AmbientBlock { AmbientBox ambient_boxes[MAX_VOLUMES + 1u]; };
layout(std140) readonly buffer FogBlock { Fog fog; };

// The light that the fog scatters towards the camera, on a coarse grid of the screen.
uniform sampler2D fog_light;

// What fog that hid everything would look like, at a place on the screen from 0 to 1.
vec3 fogRadiance(vec2 place) {
    ivec2 size = textureSize(fog_light, 0);
    return texelFetch(fog_light, clamp(ivec2(place * vec2(size)), ivec2(0), size - 1), 0).rgb;
}

// All volumes together turn indirect light into light × tint + ambient. Each acts on the result of those before it.
void volumesAt(vec3 position, out vec3 tint, out vec3 ambient) {
    tint = vec3(1.0);
    ambient = vec3(0.0);
#if HAS_VOLUMES
    for (uint index = 0u; ambient_boxes[index].is_last == 0u; ++index) {
        AmbientBox box = ambient_boxes[index];
        vec3 local = (position - box.centre) * mat3(box.right, box.up, cross(box.right, box.up));
        float outside_m = length(max(abs(local) - box.half_size, 0.0)) - box.radius_m;
        float weight = 1.0 - smoothstep(0.0, 1.0, outside_m * box.per_fade);
        tint *= mix(vec3(1.0), box.tint, weight);
        ambient = ambient * mix(vec3(1.0), box.tint, weight) + box.ambient * weight;
    }
#endif
}

// The share of the light from a point that gets through the fog to the camera.
float clearnessTo(vec3 position) {
    float low = fog.camera_height_m + min(position.y, 0.0), high = fog.camera_height_m + max(position.y, 0.0);
    float share_above = high - low > 1e-6 ? saturate(high / (high - low)) : float(high > 0.0);
    // Above the top, the mean of an exponential over the heights that the ray passes.
    float fall = (max(high, 0.0) - max(low, 0.0)) * fog.thinning;
    float thin = exp(-max(low, 0.0) * fog.thinning) * (fall > 1e-3 ? (1.0 - exp(-fall)) / fall : 1.0);
    return exp(-fog.density * length(position) * mix(1.0, thin, share_above));
}
