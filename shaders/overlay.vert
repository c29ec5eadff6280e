#version 460
// Places an overlay's vertices, which are in pixels.

layout(push_constant) uniform WindowBlock { vec2 window_size; };
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 0) out vec2 blended_uv;
layout(location = 1) out vec4 blended_color;

void main() {
    gl_Position = vec4(position / window_size * 2.0 - 1.0, 0.0, 1.0);
    blended_uv = uv;
    blended_color = color;
}
