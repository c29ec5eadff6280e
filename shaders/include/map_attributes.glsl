// Hands a vertex's texture coordinates and colour on to `maps.glsl`.
layout(location = 2) in vec2 uvs;
layout(location = 2) out vec2 uv;
#if HAS_EXTRAS
layout(location = 5) in uvec4 extras;
layout(location = 8) out vec2 second_uv;
// 1 - colour. Zeros stay exact when they are interpolated, which an alpha cutoff of 1 needs.
layout(location = 9) out vec4 vertex_fade;
#endif

void passMapAttributes() {
    uv = uvs;
#if HAS_EXTRAS
    second_uv = uintBitsToFloat(extras.xy);
    vertex_fade = vec4(unpackUnorm2x16(~extras.z), unpackUnorm2x16(~extras.w));
#endif
}
