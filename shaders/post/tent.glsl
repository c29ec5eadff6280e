uniform sampler2D source;

// Four bilinear lookups `reach` texels to each side. Their weights add up to one, so no light is made or lost.
vec3 tent(vec2 uv, float reach) {
    vec2 offset = reach / vec2(textureSize(source, 0)), across = vec2(offset.x, -offset.y);
    return 0.25 * (textureLod(source, uv + offset, 0.0).rgb + textureLod(source, uv - offset, 0.0).rgb
                 + textureLod(source, uv + across, 0.0).rgb + textureLod(source, uv - across, 0.0).rgb);
}
