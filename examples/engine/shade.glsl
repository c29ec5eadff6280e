// The sun with its shadow, plus conelight's GI. A frosted pane stands for all that is drawn forward.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform sampler2D depths;
layout(binding = 2) uniform sampler2D albedos;
layout(binding = 3) uniform sampler2D normals;
layout(binding = 4) uniform sampler2D sun_depths;
layout(binding = 5) uniform sampler2D diffuse_gi;
layout(binding = 6) uniform sampler2D glossy_gi;
layout(binding = 7) uniform sampler3D froxels;
layout(binding = 8, rgba16f) uniform writeonly image2D radiance;
layout(binding = 9, rgba32f) uniform writeonly image2D result;

vec3 forwardGi(vec2 uv, vec3 position, vec3 normal) {
    return conelightIrradiance(froxels, uv, dot(position - eye.xyz, view_axis.xyz), normalize(mat3(world_from_level) * normal));
}

float sunShare(vec3 position) {
    vec3 at = (sun_from_level * vec4(position, 1.0)).xyz;
    ivec2 texel = ivec2((0.5 * at.xy + 0.5) * vec2(textureSize(sun_depths, 0)));
    float lit = 0.0;
    for (int tap = 0; tap < 9; ++tap) lit += step(at.z, texelFetch(sun_depths, texel + ivec2(tap % 3, tap / 3) - 1, 0).r) / 9.0;
    return lit;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(result);
    if (any(greaterThanEqual(pixel, size))) return;
    vec2 uv = (vec2(pixel) + 0.5) / vec2(size);
    float depth = texelFetch(depths, pixel, 0).r;
    vec4 point = level_from_clip * vec4((2.0 * uv - 1.0) * vec2(1.0, Y_SIGN), depth == SKY_DEPTH ? 0.5 : depth, 1.0), albedo = texelFetch(albedos, pixel, 0);
    vec3 position = point.xyz / point.w, normal = unpackedNormal(texelFetch(normals, pixel, 0).xyz), way = position - eye.xyz;
    vec3 direct = sun_lux.rgb / 3.14159265 * max(dot(normal, to_sun.xyz), 0.0) * sunShare(position + 0.025 * normal);
    vec3 gi = texelFetch(diffuse_gi, pixel, 0).rgb, lit = depth == SKY_DEPTH ? sky.rgb : albedo.rgb * (direct + gi);
    imageStore(radiance, pixel, vec4(lit, 1.0));

    float fresnel = 0.04 + 0.96 * pow(1.0 - abs(dot(normal, normalize(way))), 5.0);
    if (depth != SKY_DEPTH) lit += texelFetch(glossy_gi, pixel, 0).rgb * fresnel * (1.0 - albedo.a);
    float along = -eye.z / way.z;
    vec3 on_pane = eye.xyz + way * along;
    if (along < 1.0 && depth != SKY_DEPTH && all(lessThan(abs(on_pane.xy - vec2(1.5, 0.6)), vec2(0.4, 0.6)))) {
        lit = mix(lit, vec3(0.6, 0.8, 0.7) * (forwardGi(uv, on_pane, vec3(0.0, 0.0, 1.0)) + forwardGi(uv, on_pane, vec3(0.0, 0.0, -1.0))) / 2.0, 0.7);
    }
    // The modes are those of `Shown`.
    vec3 shown[] = vec3[](lit, gi, depth == SKY_DEPTH ? vec3(0.0) : forwardGi(uv, position, normal), gi * 1e-3);
    imageStore(result, pixel, vec4(shown[int(eye.w)], 1.0));
}
