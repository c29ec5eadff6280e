#version 460
// Notes whether a layer has anything in it.
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LayerBlock { uint layer; };
uniform sampler2D depth;
layout(std430) buffer SeenBlock { uint layers_seen; };

void main() {
    ivec2 pixel = min(ivec2(gl_GlobalInvocationID.xy), textureSize(depth, 0) - 1);
    if (texelFetch(depth, pixel, 0).r > 0.0 && layers_seen <= layer) atomicMax(layers_seen, layer + 1u);
}
