// Point and spot lights, as in KHR_lights_punctual, and their shadows. Those that cast shadows come first.
#include "lighting.glsl"

uniform vec4 lamp_data[3 * LAMP_SLOTS];  // position and 1 / range^2; axis and cone scale; colour and cone offset
uniform int lamp_count, shadowed_lamp_count;

// The light of a lamp that reaches a point, and the unit vector from there towards the lamp.
vec3 lamp_light(int index, vec3 position, out vec3 to_lamp) {
    vec4 place = lamp_data[3 * index], axis = lamp_data[3 * index + 1], colour = lamp_data[3 * index + 2];
    vec3 offset = place.xyz - position;
    float squared = max(dot(offset, offset), 1e-4), reach = squared * place.w;
    to_lamp = offset * inversesqrt(squared);
    float cone = clamp(colour.w - axis.w * dot(axis.xyz, to_lamp), 0.0, 1.0);
    return colour.rgb * (cone * cone * max(1.0 - reach * reach, 0.0) / squared);
}

#if defined(USE_LAMP_SHADOWS) && LAMP_SHADOW_SLOTS > 0
uniform mat4 world_to_lamp[LAMP_SHADOW_SLOTS];  // to the 0..1 cube of each one's tile, with depth 1 - near / distance
uniform sampler2DShadow lamp_shadow_map;        // the tiles, side by side
uniform sampler2D lamp_shadow_depths;

// The fraction of a spot light that reaches a point: percentage-closer soft shadows, as for the key light.
float lamp_visibility(int index, vec3 position, vec3 normal) {
    const int SEARCH_TAPS = SHADOW_TAPS / 3, FILTER_TAPS = SHADOW_TAPS - SEARCH_TAPS;
    const float TEXEL = 1.0 / float(LAMP_SHADOW_SIZE), MAX_RADIUS = 0.02, PENUMBRA = 0.03;  // of a tile's width
    const vec2 TILE = vec2(1.0 / float(LAMP_SHADOW_SLOTS), 1.0);
    float lift = 2.5 * TEXEL * distance(position, lamp_data[3 * index].xyz);
    vec4 clip = world_to_lamp[index] * vec4(position + normal * lift, 1.0);
    vec3 coords = clip.xyz / max(clip.w, 1e-4);
    vec2 centre = clamp(coords.xy, MAX_RADIUS, 1.0 - MAX_RADIUS) + vec2(index, 0.0);
    float nearness = max(1.0 - coords.z, 1e-6), phase = 6.283185 * interleaved_gradient_noise();

    float gap_sum = 0.0, blockers = 0.0;
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        vec2 offset = 0.5 * MAX_RADIUS * vogel_disc(tap, SEARCH_TAPS, phase) * float(tap) / float(SEARCH_TAPS - 1);
        float gap = (1.0 - textureLod(lamp_shadow_depths, (centre + offset) * TILE, 0.0).r) / nearness - 1.0;
        float is_blocker = float(gap > 2.0 * length(offset));  // the gap is in the blocker's distances from the lamp
        gap_sum += gap * is_blocker;
        blockers += is_blocker;
    }
    float radius = clamp(gap_sum / max(blockers, 1.0) * PENUMBRA, 1.5 * TEXEL, MAX_RADIUS), lit = 0.0;
    for (int tap = 0; tap < FILTER_TAPS; tap++) {
        vec2 offset = radius * vogel_disc(tap, FILTER_TAPS, phase);
        float depth = 1.0 - nearness * (1.0 + 2.0 * (TEXEL + length(offset)));
        lit += textureLod(lamp_shadow_map, vec3((centre + offset) * TILE, depth), 0.0);
    }
    return lit / float(FILTER_TAPS);
}
#endif
