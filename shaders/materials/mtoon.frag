// VRM's MToon material (VRMC_materials_mtoon 1.0), and its outline: the back faces, which material.vert pushes out.
// A toon is meant to be seen as painted, so the stage's light is scaled to about white, and keeps only some of its hue.
#include "material.glsl"
#include "lamps.glsl"
#include "environment.glsl"
#include "toon_rim.glsl"

uniform sampler2D shade_texture, matcap_texture, shading_shift_texture, rim_texture;
uniform bool is_outline;

in float on_head, outline_strength;

const float DIRECT_TINT = 0.35, AMBIENT_TINT = 0.5;  // the share of each light's hue that a toon takes
const float MIN_AMBIENT = 0.2, MAX_AMBIENT = 0.4;    // over the direct light. More would wash the shade colour out.
const float SELF_SHADOW_GAP = 0.07;  // metres; shadows from nearer things, such as a frill, would only be blotches

vec3 tinted(vec3 light, float tint) {
    return mix(vec3(brightest(light)), light, tint);
}

// The key light's visibility, filtered evenly: the noise of `key_visibility` would fray a crisp edge.
float toon_shadow(vec3 normal) {
    vec3 lifted = surface.position + SELF_SHADOW_GAP * key_direction + 3.0 * shadow_texel_size * normal;
#if SHADOW_TAPS == 1
    return key_visibility(lifted, vec3(0.0));
#else
    const int TAPS = 12;
    vec3 coords = (world_to_shadow * vec4(lifted, 1.0)).xyz;
    if (any(greaterThan(abs(coords - 0.5), vec3(0.5)))) return 1.0;
    float radius = max(0.012 / shadow_texel_size, 2.2) / float(SHADOW_SIZE), lit = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        lit += textureLod(shadow_map, coords + vec3(radius * vogel_disc(tap, TAPS, 0.0), 0.0), 0.0);
    }
    return smoothstep(0.1, 0.9, lit / float(TAPS));
#endif
}

// From 0 in the shade colour to 1 in the lit colour. A head takes no shadows, and is lit more from the front.
float lit_fraction(vec3 normal, vec3 view) {
    // The light is bent towards the camera, or a key from behind would leave everything in shade.
    vec3 bend = (0.45 + 0.65 * on_head + max(-dot(key_direction, view), 0.0)) * view;
    float shading = dot(normal, normalize(key_direction + bend)), shift = SHADING_SHIFT;
#ifdef USE_SHADING_SHIFT_TEXTURE
    shift += SHADING_SHIFT_SCALE * sample_slot(shading_shift_texture, SHADING_SHIFT_SLOT).r;
#endif
    float half_edge = max(1.0 - SHADING_TOONY, max(0.7 * fwidth(shading), 0.01));
    float shadow = mix(1.0, toon_shadow(normal), SHADOW_STRENGTH * (1.0 - on_head));
    return clamp(0.5 + 0.5 * (shading + shift) / half_edge, 0.0, 1.0) * shadow;
}

// The material's own rim: its matcap and its parametric rim.
vec3 material_rim(vec3 normal, vec3 view) {
    vec3 rim = RIM_COLOUR * pow(clamp(1.0 - dot(normal, view) + RIM_LIFT, 1e-4, 1.0), max(RIM_FRESNEL_POWER, 1e-5));
#ifdef USE_MATCAP_TEXTURE
    vec3 right = normalize(vec3(view.z, 0.0, -view.x + 1e-6));
    rim += MATCAP * texture(matcap_texture, 0.5 + 0.495 * vec2(dot(right, normal), -dot(cross(view, right), normal))).rgb;
#endif
#ifdef USE_RIM_TEXTURE
    rim *= sample_slot(rim_texture, RIM_SLOT).rgb;
#endif
    return rim;
}

void main() {
    vec3 normal = is_outline ? -shading_normal() : shading_normal(), view = normalize(eye - surface.position);
    vec4 base = base_colour();
    vec3 shade = SHADE_COLOUR * surface.colour.rgb;
#ifdef USE_SHADE_TEXTURE
    shade *= sample_slot(shade_texture, SHADE_SLOT).rgb;
#endif

    // Lamps add no terminators of their own. Those in front join the key, and those behind join the rim light.
    vec3 direct = key_colour + 0.3 * fill_colour, back_light = rim_colour * rim_band(normal, view, rim_direction);
#ifdef USE_LAMPS
    for (int index = 0; index < (HDR == 1 ? lamp_count : LAMP_SLOTS); index++) {
        vec3 to_lamp, lamp = lamp_light(index, surface.position, to_lamp);
        float in_front = smoothstep(-0.4, 0.5, dot(to_lamp, view));
        direct += 0.7 * lamp * in_front;
        back_light += lamp * (1.0 - in_front) * rim_band(normal, view, to_lamp);
    }
#endif
    vec3 even_gi = 0.5 * (environment_irradiance(vec3(0.0, 1.0, 0.0)) + environment_irradiance(vec3(0.0, -1.0, 0.0)));
    vec3 gi = mix(environment_irradiance(normal), even_gi, GI_EQUALISATION);

    // The brightness follows the stage's only weakly, and stops at white.
    float level = clamp(sqrt(sqrt(frame_exposure * brightest(direct + even_gi))), 0.4, 1.0);
    float gi_share = clamp(brightest(even_gi) / brightest(direct), MIN_AMBIENT, MAX_AMBIENT) / brightest(even_gi);
    direct = tinted(direct + 1e-4, DIRECT_TINT) / brightest(direct + 1e-4);
    float scale = level / brightest(direct + tinted(even_gi, AMBIENT_TINT) * gi_share);
    direct *= scale;
    gi = tinted(gi, AMBIENT_TINT) * gi_share * scale;

    vec3 colour = mix(shade, base.rgb, lit_fraction(normal, view)) * direct + base.rgb * gi;
    colour += material_rim(normal, view) * mix(vec3(1.0), direct + gi, RIM_LIGHTING_MIX);
    vec3 glow = emission(), line = OUTLINE_COLOUR * mix(vec3(1.0), colour + glow, OUTLINE_LIGHTING_MIX);
#ifndef IS_SCENERY
    colour = with_rim(colour, back_light * (1.0 - 0.4 * on_head), normal, view);
#endif
    write_painted(mix(colour + glow, line, outline_strength), base.a);
}
