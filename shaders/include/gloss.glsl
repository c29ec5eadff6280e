// All that a pixel reflects other than diffusely.
#include "include/brdf_table.glsl"
#include "include/cel.glsl"
#include "include/lobes.glsl"

struct Gloss {
    uint style;
    vec3 normal, to_viewer;
    // The colour that is mirrored head on, and the share at a grazing angle.
    vec4 fresnel;
    // What the specular lobe is multiplied by, and the share of even light that it then reflects.
    vec3 gain, albedo;
    Lobes lobes;
    vec3 coat_normal, sheen_albedo;
    // What the clearcoat reflects, and what it and the sheen leave to the base.
    float coat_share, base_share;
};

Gloss glossOf(Surface surface, uint style, Lobes lobes, vec4 dielectric, vec3 to_camera) {
    vec3 to_viewer = raisedView(surface.normal, to_camera);
    vec4 fresnel = mix(dielectric, vec4(surface.base_color, 1.0), surface.metallic);
    Gloss gloss = Gloss(style, surface.normal, to_viewer, fresnel, vec3(0.0), vec3(0.0), lobes, surface.smooth_normal, vec3(0.0), 0.0, 1.0);
#if PBR
    float cosine = dot(surface.normal, to_viewer);
#if HAS_LOBES
    float sheen_share = albedosAt(cosine, lobes.sheen_roughness).z;
    gloss.coat_share = lobes.clearcoat * mix(DIELECTRIC_F0, 1.0, schlickWeight(saturate(dot(surface.smooth_normal, to_camera))));
    gloss.sheen_albedo = lobes.sheen * (sheen_share * (1.0 - gloss.coat_share));
    gloss.base_share = 1.0 - gloss.coat_share - maxComponent(gloss.sheen_albedo);
#endif
    vec2 once = albedosAt(cosine, roundRoughness(lobes)).xy;
    gloss.gain = multipleScattering(fresnel.rgb, once.x + once.y) * gloss.base_share;
    gloss.albedo = (fresnel.rgb * once.x + fresnel.a * once.y) * gloss.gain;
#endif
    return gloss;
}

// The BRDF.
vec3 glossTowards(Gloss gloss, vec3 to_light) {
#if PBR
    vec3 base = celGloss(gloss.style, gloss.fresnel, alphaOf(gloss.lobes.roughness), gloss.normal, gloss.to_viewer, to_light);
#if HAS_LOBES
    base = gloss.lobes.grain == vec3(0.0) ? base : anisotropicGgx(gloss.fresnel, gloss.lobes, gloss.normal, gloss.to_viewer, to_light);
    return base * gloss.gain + ggx(vec4(gloss.coat_share), alphaOf(gloss.lobes.clearcoat_roughness), gloss.coat_normal, gloss.to_viewer, to_light)
         + gloss.lobes.sheen * ((1.0 - gloss.coat_share) * sheenLobe(gloss.lobes.sheen_roughness, gloss.normal, gloss.to_viewer, to_light));
#else
    return base * gloss.gain;
#endif
#else
    return vec3(0.0);
#endif
}

// Of the light all around: `diffuse` is its irradiance / π, and `glossy` what the smoothest lobe sees.
vec3 glossOfSurroundings(Gloss gloss, vec3 diffuse, vec3 glossy) {
#if HAS_LOBES
    // A base that is this much rougher than its clearcoat sees only the diffuse light.
    const float BLURRING_ROUGHNESS = 0.5;
    float blur = gloss.lobes.clearcoat > 0.0 ? saturate((roundRoughness(gloss.lobes) - gloss.lobes.clearcoat_roughness) / BLURRING_ROUGHNESS) : 0.0;
    return mix(glossy, diffuse, blur) * gloss.albedo + glossy * gloss.coat_share + diffuse * gloss.sheen_albedo;
#else
    return glossy * gloss.albedo;
#endif
}
