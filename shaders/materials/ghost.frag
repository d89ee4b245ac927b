// The material of onion skins: unlit, clear in the middle and opaque at the silhouette.
#include "surface.glsl"

void main() {
    float grazing = 1.0 - abs(dot(normalize(surface.normal), normalize(eye - surface.position)));
    vec3 colour = finish(surface.colour.rgb);
    pixel = vec4(colour, perceptual_opacity(colour, surface.colour.a * (0.22 + 0.78 * grazing * grazing)));
}
