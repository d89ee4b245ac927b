// Point and spot lights, as in KHR_lights_punctual.
uniform vec4 lamp_data[3 * LAMP_SLOTS];
uniform int lamp_count;

// The light of a lamp that reaches a point, and the unit vector from there towards the lamp.
vec3 lamp_light(int index, vec3 position, out vec3 to_lamp) {
    vec4 place = lamp_data[3 * index], axis = lamp_data[3 * index + 1], colour = lamp_data[3 * index + 2];
    vec3 offset = place.xyz - position;
    float squared = max(dot(offset, offset), 1e-4), reach = squared * place.w;
    to_lamp = offset * inversesqrt(squared);
    float cone = clamp(colour.w - axis.w * dot(axis.xyz, to_lamp), 0.0, 1.0);
    return colour.rgb * (cone * cone * max(1.0 - reach * reach, 0.0) / squared);
}
