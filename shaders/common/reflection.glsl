// Shading for the floor's planar reflection: diffuse light only, fading with height as in a satin floor.
vec4 shade_reflection(vec3 colour) {
    if (surface.position.y < 0.0) discard;
    float height = surface.position.y / (shadow_texel_size * float(SHADOW_SIZE));
    vec3 light = key_colour * max(dot(normalize(surface.normal), key_direction), 0.0) + 2.0 * sky_colour;
#ifdef IS_PAINTED
    light = vec3(1.2);
#endif
    return vec4(colour * light, 1.0) * exp(-9.0 * height);
}
