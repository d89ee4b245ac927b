// Oiled rosewood with pearl dots, under the shade of strings and fingers.
#include "parlour.glsl"

uniform float scale_length;
uniform vec4 outer_string;  // y and z at the nut, then at the bridge
uniform vec4 fingers[8];    // balls in the guitar's space: a centre and a radius
uniform mat3 to_world;

float inlay(vec3 at) {
    float fret = ceil(-12.0 * log2(1.0 - at.x / scale_length)), place = mod(fret, 12.0);
    float middle = scale_length * (1.0 - exp2((0.5 - fret) / 12.0));
    bool is_marked = place == 0.0 || (mod(place, 2.0) == 1.0 && place > 2.0 && place < 10.0);
    float from_face = length(vec2(at.x - middle, abs(at.z) - (place == 0.0 ? 0.0095 : 0.0))) - 0.0031;
    float from_edge = length(vec2(at.x - middle, at.y + 0.0027)) - 0.001;
    float from_dot = at.y < -0.0005 ? from_edge : from_face;
    return is_marked ? clamp(0.5 - from_dot / max(length(fwidth(at)), 1e-5), 0.0, 1.0) : 0.0;
}

float string_shade(vec3 at) {
    vec2 outer = mix(outer_string.xy, outer_string.zw, at.x / scale_length);
    vec3 light = key_direction * to_world;
    float across = 2.5 * (at.z + outer.x * light.z / light.y) / outer.y + 2.5;
    float nearest = clamp(round(across), 0.0, 5.0);
    return 1.0 - (0.3 + 0.07 * nearest) * (1.0 - smoothstep(0.02, 0.15, abs(across - nearest)));
}

void main() {
    vec3 at = surface.local, normal = normalize(surface.normal), view = normalize(eye - surface.position);
    float grain = streaks(at.xz * vec2(14.0, 330.0));
    float pores = HDR == 1 ? streaks(at.xz * vec2(120.0, 2300.0)) : 0.0;
    vec3 colour = surface.colour.rgb * (1.0 + vec3(0.42, 0.4, 0.3) * grain + 0.24 * pores);
    colour = mix(colour, vec3(0.66, 0.62, 0.55), inlay(at));

    float open = 1.0;
    for (int ball = 1 - HDR; ball < 8; ball += 2 - HDR) {  // low quality has only the fingertips
        vec3 gap = fingers[ball].xyz - at;
        float nearness = fingers[ball].w * fingers[ball].w / dot(gap, gap);
        open *= max(1.0 - 0.85 * nearness, 0.0);
    }
    vec3 key = key_colour * key_visibility(surface.position, normal) * string_shade(at) * (0.4 + 0.6 * open);
    vec3 diffuse = key * max(dot(normal, key_direction), 0.0) + 1.5 * soft_light(normal) * open;
    pixel = vec4(finish(colour * diffuse + key * highlight(normal, view, key_direction, 0.62 - 0.06 * pores) * 0.22), 1.0);
}
