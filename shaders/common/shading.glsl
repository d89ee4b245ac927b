// glTF's metallic-roughness BRDF under all of a frame's lights. A lit material needs only `shade`.
// A light's colour is what a white matt surface facing it shows, so the BRDF here is pi times the usual one.
#include "surface.glsl"
#include "lighting.glsl"
#include "lamps.glsl"
#include "environment.glsl"

struct Brdf {
    vec3 normal, view;
    vec3 diffuse;
    vec3 specular;  // the reflectance at normal incidence
    float alpha;    // GGX's width
    float n_dot_v;
};

// The light that a surface reflects of a unit light: Lambert, and GGX with Schlick's Fresnel term and Hammon's (2017)
// approximation of Smith's height-correlated masking.
vec3 reflect_light(Brdf brdf, vec3 to_light) {
    float cosine = dot(brdf.normal, to_light), n_dot_l = max(cosine, 0.0), v_dot_l = dot(brdf.view, to_light);
    float scale = inversesqrt(max(2.0 + 2.0 * v_dot_l, 1e-4)), n_dot_h = min((cosine + brdf.n_dot_v) * scale, 1.0);
    float edge = 1.0 - (1.0 + v_dot_l) * scale, fresnel = edge * edge * edge * edge * edge;
    float squared = brdf.alpha * brdf.alpha, peak = n_dot_h * n_dot_h * (squared - 1.0) + 1.0;
    float masking = mix(2.0 * n_dot_l * brdf.n_dot_v, n_dot_l + brdf.n_dot_v, brdf.alpha);
    float lobe = 0.5 * squared / (peak * peak * masking);
    return n_dot_l * (brdf.diffuse + lobe * mix(brdf.specular, vec3(1.0), fresnel));
}

// The fraction of even light that the specular lobe reflects: Karis's (2014) fit to the split sum, with what multiple
// scattering gives back, so that a white metal loses nothing.
vec3 specular_albedo(vec3 reflectance, float roughness, float n_dot_v) {
    vec4 fit = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    vec2 terms = vec2(-1.04, 1.04) * (min(fit.x * fit.x, exp2(-9.28 * n_dot_v)) * fit.x + fit.y) + fit.zw;
    return (reflectance * terms.x + terms.y) * (1.0 + reflectance * (1.0 / (terms.x + terms.y) - 1.0));
}

#if HDR
uniform sampler2D occlusion_map;  // at half size: the ambient light's visibility, and the depth at which it holds
#endif

// Screen-space ambient occlusion: 1 in the open. Of the four nearest texels, those at this fragment's depth count.
float ambient_visibility() {
#if HDR
    ivec2 corner = ivec2(0.5 * gl_FragCoord.xy - 0.5), last = textureSize(occlusion_map, 0) - 1;
    vec2 sum = vec2(0.01);
    for (int tap = 0; tap < 4; tap++) {
        vec2 texel = texelFetch(occlusion_map, min(corner + ivec2(tap & 1, tap >> 1), last), 0).xy;
        sum += vec2(texel.x, 1.0) * max(1.0 - 40.0 * abs(texel.y * gl_FragCoord.w - 1.0), 0.0);
    }
    return sum.x / sum.y;
#else
    return 1.0;
#endif
}

// The fill light wraps round, as a large soft box would.
vec3 fill_light(vec3 direction) {
    return fill_colour * max(0.7 * dot(direction, fill_direction) + 0.3, 0.0);
}

vec3 reflect_lamps(Brdf brdf, vec3 position, float occlusion) {
    vec3 light = vec3(0.0), to_lamp;
#if defined(USE_LAMP_SHADOWS) && LAMP_SHADOW_SLOTS > 0
    for (int index = 0; index < shadowed_lamp_count; index++) {
        vec3 lamp = lamp_light(index, position, to_lamp) * lamp_visibility(index, position, brdf.normal);
        light += lamp * reflect_light(brdf, to_lamp) * smoothstep(0.0, 0.2, dot(brdf.normal, to_lamp));
    }
#endif
#if defined(USE_LAMPS) && HDR
    for (int index = shadowed_lamp_count; index < lamp_count; index++) {
        vec3 lamp = lamp_light(index, position, to_lamp) * (0.5 + 0.5 * occlusion);  // for want of a shadow
        light += lamp * reflect_light(brdf, to_lamp);
    }
#elif defined(USE_LAMPS)
    for (int index = 0; index < LAMP_SLOTS; index++) {  // a fixed count is unrolled, and spare slots are black
        vec3 lamp = lamp_light(index, position, to_lamp);
        light += lamp * reflect_light(brdf, to_lamp);
    }
#endif
    return light;
}

// As `shade`, with a material's own ambient `occlusion`: 1 in the open.
vec3 shade_occluded(vec3 position, vec3 normal, vec3 base_colour, float roughness, float metallic, float occlusion) {
    vec3 view = normalize(eye - position), reflectance = mix(vec3(0.04), base_colour, metallic);
    float n_dot_v = clamp(dot(normal, view), 1e-3, 1.0);
    vec3 albedo = specular_albedo(reflectance, roughness, n_dot_v), diffuse = base_colour * (1.0 - metallic);
    // No light is a true point, so no highlight is.
    Brdf brdf = Brdf(normal, view, diffuse * 0.96, reflectance, max(roughness * roughness, 0.02), n_dot_v);
    occlusion *= ambient_visibility();

    vec3 irradiance = environment_irradiance(normal) + fill_light(normal), radiance = irradiance;
#if HDR || defined(USE_METAL)
    vec3 mirrored = normalize(mix(reflect(-view, normal), normal, roughness * roughness * roughness));
    radiance = environment_radiance(mirrored, roughness) + fill_light(mirrored);
#endif
    vec3 light = (diffuse * (1.0 - albedo) * irradiance + albedo * radiance) * occlusion;
    // The key fades before the terminator, where a shadow map would show each triangle.
    float key = key_visibility(position, normal) * smoothstep(0.0, 0.25, dot(normal, key_direction));
    light += key_colour * key * reflect_light(brdf, key_direction) + reflect_lamps(brdf, position, occlusion);
#ifndef IS_SCENERY
    // The rim light is drawn, not simulated: it outlines even a black figure.
    float rim = max(dot(normal, rim_direction) + 0.12, 0.0) * (1.0 - n_dot_v);
    light += rim_colour * rim * (0.25 + 0.75 * base_colour) * occlusion;
#endif
    return light;
}

// All the light that a surface sends to the eye. `normal` is a unit vector, and both are in world space.
vec3 shade(vec3 position, vec3 normal, vec3 base_colour, float roughness, float metallic) {
    return shade_occluded(position, normal, base_colour, roughness, metallic, 1.0);
}
