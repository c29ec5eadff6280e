// A material's textures, and where a fragment lies on them. `lookup.rs` is its twin.
#include "shared.glsl"

uniform sampler2D base_color_map;
uniform sampler2D emission_map;
uniform sampler2D metallic_roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D specular_map;
uniform sampler2D specular_color_map;
uniform sampler2D transmission_map;
uniform sampler2D diffuse_transmission_map;
uniform sampler2D diffuse_transmission_color_map;
uniform sampler2D clearcoat_map;
uniform sampler2D clearcoat_roughness_map;
uniform sampler2D sheen_color_map;
uniform sampler2D sheen_roughness_map;
uniform sampler2D anisotropy_map;
uniform sampler2D iridescence_map;
uniform sampler2D iridescence_thickness_map;

layout(location = 2) in vec2 uv;
#if HAS_EXTRAS
layout(location = 8) in vec2 second_uv;
layout(location = 9) in vec4 vertex_fade;
vec4 vertexColor() { return clamp(1.0 - vertex_fade, 0.0, 1.0); }
#else
const vec2 second_uv = vec2(0.0);
vec4 vertexColor() { return vec4(1.0); }
#endif

#if HAS_MAPPINGS
layout(std140) uniform MappingBlock { TextureMapping mappings[MAP_SLOTS]; };

vec2 uvOf(int slot) {
    TextureMapping mapping = mappings[slot];
    return mat2(mapping.along_u, mapping.along_v) * (mapping.is_second != 0u ? second_uv : uv) + mapping.offset;
}
#else
vec2 uvOf(int slot) { return uv; }
#endif

// A mip would blur a mask's wires to below its cutoff. One point of the full texture covers the right share at any distance.
vec4 baseColorTexel(bool is_mask) {
    vec4 texel = texture(base_color_map, uvOf(BASE_COLOR_MAP_SLOT));
    return is_mask ? vec4(texel.rgb, textureLod(base_color_map, uvOf(BASE_COLOR_MAP_SLOT), 0.0).a) : texel;
}
