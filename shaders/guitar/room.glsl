// The guitar's dark, warm room: the lighting and the wood grain that its materials share.
#include "surface.glsl"
#include "lighting.glsl"
#include "ggx.glsl"

uniform vec2 resolution;

// The background, with a glow behind the guitar, fixed in screen space.
vec3 room_background() {
    vec2 from_glow = (gl_FragCoord.xy / resolution - vec2(0.42, 0.68)) * vec2(1.6, 1.35);
    float glow = max(1.0 - 0.8 * dot(from_glow, from_glow), 0.0);
    return vec3(0.0045, 0.0030, 0.0026) + vec3(0.0270, 0.0135, 0.0070) * glow * glow;
}

// Hemispheric ambient light plus the fill light.
vec3 ambient_light(vec3 normal) {
    return mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y)
        + fill_colour * max(0.7 * dot(normal, fill_direction) + 0.3, 0.0);
}

// A procedural environment map for reflections: a broad lamp round the key light, and a dim one round the rim light.
vec3 environment_light(vec3 direction, vec3 key) {
    return key * 1.3 * smoothstep(0.62, 0.95, dot(direction, key_direction))
        + rim_colour * 0.5 * smoothstep(0.6, 0.95, dot(direction, rim_direction)) + 0.8 * ambient_light(direction);
}

// Value noise from -1 to 1, in streaks along x. They fade to 0 where a pixel is too wide to show them.
float wood_grain(vec2 coords) {
    float across = coords.y + 0.6 * sin(coords.x + 0.31 * coords.y), cell = floor(across);
    vec2 ends = fract(vec2(cell, cell + 1.0) * 0.1031);
    ends *= ends + 33.33;
    ends = fract(2.0 * ends * ends);
    return (2.0 * mix(ends.x, ends.y, smoothstep(0.0, 1.0, across - cell)) - 1.0)
        * max(1.0 - 0.7 * fwidth(coords.y), 0.0);
}
