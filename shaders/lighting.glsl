uniform vec3 key_direction, key_colour, fill_direction, fill_colour, rim_direction, rim_colour;
uniform vec3 sky_colour, ground_colour;
uniform mat4 to_shadow;      // from the world to the shadow map's 0..1 cube
uniform float shadow_texel;  // metres
uniform sampler2DShadow shadow_map;
uniform sampler2D shadow_depths;

const float LIGHT_SIZE = 0.045;  // the key light's angular radius, which sets how fast shadows soften

vec2 spiral(int index, int count, float turn) {
    float angle = float(index) * 2.399963 + turn;
    return sqrt((float(index) + 0.5) / float(count)) * vec2(cos(angle), sin(angle));
}

// How much of the key light reaches a point: 0 in full shadow.
float key_visibility(vec3 position, vec3 normal) {
    vec3 at = (to_shadow * vec4(position + normal * shadow_texel * 2.5, 1.0)).xyz;
    float texel = 1.0 / float(SHADOW_SIZE);
    at.z = min(at.z - texel, 1.0);
    if (any(greaterThan(abs(at.xy - 0.5), vec2(0.5)))) return 1.0;
#if SHADOW_TAPS == 1
    return textureLod(shadow_map, at, 0.0);
#else
    // Sharp at the feet and soft far from them: the blur follows the distance to whatever blocks the light.
    const int SEARCH_TAPS = SHADOW_TAPS / 2;
    const float WIDEST = 0.022;
    float turn = 6.283185 * pixel_noise();
    float gap = 0.0, blockers = 0.0;
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        vec2 step = WIDEST * spiral(tap, SEARCH_TAPS, turn) * float(tap) / float(SEARCH_TAPS - 1);
        float ahead = at.z - textureLod(shadow_depths, at.xy + step, 0.0).r;
        float blocks = float(ahead > length(step));
        gap += ahead * blocks;
        blockers += blocks;
    }
    float radius = clamp(gap / max(blockers, 1.0) * LIGHT_SIZE, 1.5 * texel, WIDEST);
    float lit = 0.0;
    for (int tap = 0; tap < SHADOW_TAPS; tap++) {
        vec2 step = radius * spiral(tap, SHADOW_TAPS, turn);
        lit += textureLod(shadow_map, at + vec3(step, -1.5 * length(step)), 0.0);
    }
    return lit / float(SHADOW_TAPS);
#endif
}
