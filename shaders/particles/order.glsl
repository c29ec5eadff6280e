// What the passes over the quads share.
#include "shared.glsl"

layout(push_constant) uniform ParticleBlock { ParticleFrame particles; };

// The key of a quad that does not show. It sorts last.
const uint HIDDEN = 65535u;
