// The three lights, the ambient colours, and the key light's shadow. Users' shaders include this after surface.glsl.
// Directions are unit vectors towards each light, in world space.
uniform vec3 key_direction, key_colour, fill_direction, fill_colour, rim_direction, rim_colour;
uniform vec3 sky_colour, ground_colour;
uniform mat4 world_to_shadow;     // from world space to the shadow map's 0..1 cube
uniform float shadow_texel_size;  // metres
uniform sampler2DShadow shadow_map;
uniform sampler2D shadow_depths;

const float KEY_LIGHT_RADIUS = 0.045;  // radians; it sets how fast shadows soften

// One of `count` points spread evenly over the unit disc, on a spiral that is rotated by `phase` radians.
vec2 vogel_disc(int index, int count, float phase) {
    float angle = float(index) * 2.399963 + phase;
    return sqrt((float(index) + 0.5) / float(count)) * vec2(cos(angle), sin(angle));
}

// The fraction of the key light that reaches a point: 0 in full shadow. `normal` scales the normal-offset bias.
float key_visibility(vec3 position, vec3 normal) {
    vec3 coords = (world_to_shadow * vec4(position + normal * shadow_texel_size * 2.5, 1.0)).xyz;
    float texel = 1.0 / float(SHADOW_SIZE);
    coords.z = min(coords.z - texel, 1.0);
    if (any(greaterThan(abs(coords.xy - 0.5), vec2(0.5)))) return 1.0;
#if SHADOW_TAPS == 1
    return textureLod(shadow_map, coords, 0.0);
#else
    // Percentage-closer soft shadows (PCSS, Fernando 2005): search for blockers, then filter over a radius that grows
    // with their distance. Shadows are sharp at the feet and soft far from them.
    const int SEARCH_TAPS = SHADOW_TAPS / 2;
    const float MAX_RADIUS = 0.022;  // as a fraction of the shadow map's width
    float phase = 6.283185 * interleaved_gradient_noise();
    float distance_sum = 0.0, blockers = 0.0;
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        vec2 offset = MAX_RADIUS * vogel_disc(tap, SEARCH_TAPS, phase) * float(tap) / float(SEARCH_TAPS - 1);
        float blocker_distance = coords.z - textureLod(shadow_depths, coords.xy + offset, 0.0).r;
        float is_blocker = float(blocker_distance > length(offset));
        distance_sum += blocker_distance * is_blocker;
        blockers += is_blocker;
    }
    float radius = clamp(distance_sum / max(blockers, 1.0) * KEY_LIGHT_RADIUS, 1.5 * texel, MAX_RADIUS);
    float lit = 0.0;
    for (int tap = 0; tap < SHADOW_TAPS; tap++) {
        vec2 offset = radius * vogel_disc(tap, SHADOW_TAPS, phase);
        lit += textureLod(shadow_map, coords + vec3(offset, -1.5 * length(offset)), 0.0);
    }
    return lit / float(SHADOW_TAPS);
#endif
}
