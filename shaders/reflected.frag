// A model as a satin floor mirrors it: simply lit, and fading with height.
#include "surface.glsl"
#include "lighting.glsl"

void main() {
    if (surface.position.y < 0.0) discard;
    float height = surface.position.y / (shadow_texel * float(SHADOW_SIZE));
    vec3 light = key_colour * max(dot(normalize(surface.normal), key_direction), 0.0) + 2.0 * sky_colour;
    pixel = vec4(surface.colour.rgb * light, 1.0) * exp(-9.0 * height);
}
