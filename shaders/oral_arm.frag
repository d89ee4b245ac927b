// Gauze: brightest where it is seen edge on, and along its hem.
#include "glow.glsl"

in vec3 light, edge_light, normal, towards_eye;
in vec2 place;
in float opacity;
out vec4 pixel;

void main() {
    float grazing = 1.0 - abs(dot(normalize(normal), towards_eye));
    grazing *= grazing;
    float hem = smoothstep(0.72, 1.0, abs(place.x));
    float density = 0.14 + 0.3 * grazing + 0.3 * hem * hem;
#if !HDR
    density *= smoothstep(1.0, 0.8, abs(place.x)) * 1.3;  // with no multisampling, a soft edge
#endif
    pixel = glow(mix(0.5 * light, 0.9 * edge_light, max(hem * hem, 0.5 * grazing)), 0.0, density * opacity);
}
