// The fretboard: oiled rosewood with pearl dots, shadowed by the strings and occluded by the fingers.
#include "room.glsl"

uniform float scale_length;
uniform vec4 outer_string;  // y and z at the nut, then at the bridge
uniform vec4 fingers[8];    // spheres in the guitar's space: a centre and a radius
uniform mat3 to_world;

// The coverage of the position dots, on the face and the edge, at a point in the guitar's space.
float inlay(vec3 local) {
    float fret = ceil(-12.0 * log2(1.0 - local.x / scale_length)), fret_in_octave = mod(fret, 12.0);
    float middle = scale_length * (1.0 - exp2((0.5 - fret) / 12.0));
    bool is_marked = fret_in_octave == 0.0
        || (mod(fret_in_octave, 2.0) == 1.0 && fret_in_octave > 2.0 && fret_in_octave < 10.0);
    float from_face = length(vec2(local.x - middle, abs(local.z) - (fret_in_octave == 0.0 ? 0.0095 : 0.0))) - 0.0031;
    float from_edge = length(vec2(local.x - middle, local.y + 0.0027)) - 0.001;
    float from_dot = local.y < -0.0005 ? from_edge : from_face;
    return is_marked ? clamp(0.5 - from_dot / max(length(fwidth(local)), 1e-5), 0.0, 1.0) : 0.0;
}

// The fraction of the key light that passes the strings, which are too thin for the shadow map.
float string_shadow(vec3 local) {
    vec2 outer = mix(outer_string.xy, outer_string.zw, local.x / scale_length);
    vec3 light = key_direction * to_world;
    float across = 2.5 * (local.z + outer.x * light.z / light.y) / outer.y + 2.5;
    float nearest = clamp(round(across), 0.0, 5.0);
    return 1.0 - (0.3 + 0.07 * nearest) * (1.0 - smoothstep(0.02, 0.15, abs(across - nearest)));
}

void main() {
    vec3 local = surface.local, normal = normalize(surface.normal), view = normalize(eye - surface.position);
    float grain = wood_grain(local.xz * vec2(14.0, 330.0));
    float pores = HDR == 1 ? wood_grain(local.xz * vec2(120.0, 2300.0)) : 0.0;
    vec3 colour = surface.colour.rgb * (1.0 + vec3(0.42, 0.4, 0.3) * grain + 0.24 * pores);
    colour = mix(colour, vec3(0.66, 0.62, 0.55), inlay(local));

    float visibility = 1.0;
    for (int sphere = 1 - HDR; sphere < 8; sphere += 2 - HDR) {  // low quality has only the fingertips
        vec3 offset = fingers[sphere].xyz - local;
        float nearness = fingers[sphere].w * fingers[sphere].w / dot(offset, offset);
        visibility *= max(1.0 - 0.85 * nearness, 0.0);
    }
    vec3 key = key_colour * key_visibility(surface.position, normal) * string_shadow(local) * (0.4 + 0.6 * visibility);
    vec3 diffuse = key * max(dot(normal, key_direction), 0.0) + 1.5 * ambient_light(normal) * visibility;
    vec3 specular = key * ggx_specular(normal, view, key_direction, 0.62 - 0.06 * pores) * 0.22;
    pixel = vec4(finish(colour * diffuse + specular), 1.0);
}
