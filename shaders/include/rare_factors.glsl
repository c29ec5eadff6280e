// The part of `gbuffer.frag` that few materials need. `lobes.rs` and `microfacet.rs` are its twins.

Lobes lobesHere(float roughness, mat3 tangents) {
    vec2 grain = vec2(1.0, 0.0), clearcoat = rare.clearcoat;
    vec4 sheen = rare.sheen;
#if CLEARCOAT_MAP
    clearcoat.x *= texture(clearcoat_map, uvOf(CLEARCOAT_MAP_SLOT)).r;
#endif
#if CLEARCOAT_ROUGHNESS_MAP
    clearcoat.y *= texture(clearcoat_roughness_map, uvOf(CLEARCOAT_ROUGHNESS_MAP_SLOT)).g;
#endif
#if SHEEN_COLOR_MAP
    sheen.rgb *= texture(sheen_color_map, uvOf(SHEEN_COLOR_MAP_SLOT)).rgb;
#endif
#if SHEEN_ROUGHNESS_MAP
    sheen.a *= texture(sheen_roughness_map, uvOf(SHEEN_ROUGHNESS_MAP_SLOT)).a;
#endif
#if ANISOTROPY_MAP
    vec3 texel = texture(anisotropy_map, uvOf(ANISOTROPY_MAP_SLOT)).rgb;
    grain = normalize(texel.rg * 2.0 - 1.0 + 1e-6) * texel.b;
#endif
    vec2 along = mat2(rare.anisotropy, -rare.anisotropy.y, rare.anisotropy.x) * grain;
    return Lobes(roughness, clearcoat.x, clearcoat.y, sheen.rgb, sheen.a, tangents * vec3(along, 0.0));
}

// Its colour, and its share in alpha.
vec4 diffuseTransmissionHere() {
    vec4 scattered = rare.diffuse_transmission;
#if DIFFUSE_TRANSMISSION_MAP
    scattered.a *= texture(diffuse_transmission_map, uvOf(DIFFUSE_TRANSMISSION_MAP_SLOT)).a;
#endif
#if DIFFUSE_TRANSMISSION_COLOR_MAP
    scattered.rgb *= texture(diffuse_transmission_color_map, uvOf(DIFFUSE_TRANSMISSION_COLOR_MAP_SLOT)).rgb;
#endif
    return scattered;
}

vec3 underFilmHere(vec4 fresnel, float cosine) {
    const vec3 BANDS_NM = vec3(612.0, 549.0, 465.0);
    const float BAND_WIDTH = 0.05;
    float share = rare.iridescence, thickness_nm = rare.film_nm.y, ior = rare.film_ior;
#if IRIDESCENCE_MAP
    share *= texture(iridescence_map, uvOf(IRIDESCENCE_MAP_SLOT)).r;
#endif
#if IRIDESCENCE_THICKNESS_MAP
    thickness_nm = mix(rare.film_nm.x, thickness_nm, texture(iridescence_thickness_map, uvOf(IRIDESCENCE_THICKNESS_MAP_SLOT)).g);
#endif
    vec3 root = sqrt(clamp(fresnel.rgb, 0.0, 0.99)), base_ior = (1.0 + root) / (1.0 - root), contrast = (base_ior - ior) / (base_ior + ior);
    float cos_inside = sqrt(max(1.0 - (1.0 - cosine * cosine) / (ior * ior), 0.0));
    vec3 outer = schlick(vec4(vec3(square((ior - 1.0) / (ior + 1.0))), 1.0), cosine), inner = schlick(vec4(contrast * contrast, 1.0), cos_inside);
    vec3 phase = 4.0 * PI * ior * thickness_nm * cos_inside / BANDS_NM, echo = min(outer * inner, 0.99);
    vec3 through = (1.0 - outer) * (1.0 - outer) * inner / (1.0 - echo), turn = -sqrt(echo) * sign(contrast);
    vec3 fade = -0.5 * square(BAND_WIDTH) * phase * phase;
    vec3 reflected = outer + through + (through - 1.0 + outer) * turn * 2.0 * (cos(phase) * exp(fade) + turn * cos(2.0 * phase) * exp(4.0 * fade));
    float grazing = min(schlickWeight(cosine), 0.999);
    return mix(fresnel.rgb, saturate((reflected - fresnel.a * grazing) / (1.0 - grazing)), share);
}

// The back of a volume is not known. Where the front is flat it is taken for a slab's, and else for a ball's.
vec4 bendHere(Surface surface, float behind_m) {
    vec3 way = -towardsCamera(position), inside = refract(way, surface.normal, 1.0 / rare.ior);
    float cosine = max(-dot(inside, surface.normal), 0.1);
    bool is_curved = rare.thickness_m > 0.0 && distance(surface.smooth_normal, surface.flat_normal) + length(fwidth(surface.smooth_normal)) > 1e-3;
    vec3 exit = position + inside * (rare.thickness_m * (is_curved ? cosine : 1.0 / cosine));
    way = is_curved ? reflect(-way, inside) : way;
    float gap_m = max(behind_m - dot(exit, frame.lens.forward), 0.0) / max(dot(way, frame.lens.forward), 0.3);
    vec3 seen = project(frame.lens, exit + way * gap_m);
    float blur = alphaOf(surface.roughness) * (rare.ior - 1.0) * gap_m / pixelMetres(max(seen.z, NEAR_M));
    return clamp(vec4(seen.xy - gl_FragCoord.xy, blur, 0.0), -1e4, 1e4) * float(seen.z > 0.0);
}
