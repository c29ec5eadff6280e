#version 460
// Colours stay in sRGB throughout, which is what text is anti-aliased for.

uniform sampler2D texels;
layout(location = 0) in vec2 blended_uv;
layout(location = 1) in vec4 blended_color;
layout(location = 0) out vec4 premultiplied;

void main() {
    premultiplied = blended_color * textureLod(texels, blended_uv, 0.0);
}
