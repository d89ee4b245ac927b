// The default material: a dielectric with the vertex's colour and roughness.
#include "shading.glsl"

void main() {
    vec3 light = shade(surface.position, normalize(surface.normal), surface.colour.rgb, surface.roughness, 0.0);
    pixel = vec4(finish(light), 1.0);
}
