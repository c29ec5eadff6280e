// Above this range of roughness a lobe is so wide that the diffuse light stands in for it.
const vec2 GLOSSY_FADE = vec2(0.4, ROUGHEST_GLOSSY);

float glossyShare(float roughness) { return 1.0 - smoothstep(GLOSSY_FADE.x, GLOSSY_FADE.y, roughness); }
