// The default material: a dielectric with the vertex's colour and roughness.
#include "shading.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float grazing = 1.0 - max(dot(normal, normalize(eye - surface.position)), 0.0);
    vec3 rim = rim_colour * max(dot(normal, rim_direction) + 0.12, 0.0) * grazing * (0.25 + 0.75 * surface.colour.rgb);
    pixel = vec4(finish(rim + shade(surface.position, normal, surface.colour.rgb, surface.roughness, 0.0)), 1.0);
}
