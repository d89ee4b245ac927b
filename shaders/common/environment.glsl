// Image-based light: from the frame's environment or, if it has none, from one made of its sky, ground and lights.
// See viewer/render/environment.py. Directions are unit vectors in world space.
#include "lighting.glsl"

#ifdef USE_ENVIRONMENT
uniform sampler2D environment_map;  // equirectangular, and prefiltered for a greater roughness at each level
uniform vec3 environment_harmonics[9], environment_tint;
uniform vec2 environment_turn;  // the cosine and sine of its yaw

vec3 to_environment(vec3 direction) {
    vec2 turn = environment_turn;
    return vec3(turn.x * direction.x - turn.y * direction.z, direction.y, turn.y * direction.x + turn.x * direction.z);
}
#endif

// What a white matt surface with this normal shows under the environment alone.
vec3 environment_irradiance(vec3 normal) {
#ifdef USE_ENVIRONMENT
    vec3 n = to_environment(normal);
    vec3 sum = environment_harmonics[0] + environment_harmonics[1] * n.x + environment_harmonics[2] * n.y
        + environment_harmonics[3] * n.z + environment_harmonics[4] * (n.x * n.y)
        + environment_harmonics[5] * (n.y * n.z) + environment_harmonics[6] * (n.z * n.x)
        + environment_harmonics[7] * (n.x * n.x - n.z * n.z) + environment_harmonics[8] * (3.0 * n.y * n.y - 1.0);
    return max(sum, 0.0) * environment_tint;
#else
    return mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y);
#endif
}

// What a white metal of this roughness reflects from about a direction.
vec3 environment_radiance(vec3 direction, float roughness) {
#ifdef USE_ENVIRONMENT
    vec3 d = to_environment(direction);
    vec2 place = vec2(0.5 + atan(d.x, 1e-9 - d.z) / 6.283185, acos(clamp(d.y, -1.0, 1.0)) / 3.141593);
    float level = float(ENVIRONMENT_LEVELS - 1) * roughness * (1.7 - 0.7 * roughness);
    return textureLod(environment_map, place, level).rgb * environment_tint;
#else
    // A horizon, with the key's light on the ground, and soft boxes about the key and rim. Roughness blurs them all.
    float above = clamp(0.5 + 0.5 * direction.y / (0.04 + 0.96 * roughness), 0.0, 1.0), blur = 0.04 + 0.5 * roughness;
    vec3 lit_ground = ground_colour + 0.16 * key_colour * max(key_direction.y, 0.0) * (1.0 + 0.7 * direction.y);
    vec2 nearness = vec2(dot(direction, key_direction), dot(direction, rim_direction));
    vec2 boxes = smoothstep(0.8 - 2.0 * blur, 0.8 + 0.4 * blur, nearness) / (1.0 + 5.0 * blur);
    return mix(lit_ground, sky_colour, above) + 0.9 * boxes.x * key_colour + 0.5 * boxes.y * rim_colour;
#endif
}
