// The material of a browser's previews, with lights of its own: a warm key from the left, and a cool rim.
#include "surface.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float key = max(dot(normal, vec3(-0.48, 0.6, 0.64)), 0.0);
    float rim = max(dot(normal, vec3(0.86, 0.3, -0.41)), 0.0);
    vec3 light = vec3(0.1, 0.12, 0.17) + key * vec3(1.05, 0.92, 0.76) + rim * vec3(0.4, 0.62, 0.9);
    pixel = vec4(sqrt(surface.colour.rgb * light), 1.0);
}
