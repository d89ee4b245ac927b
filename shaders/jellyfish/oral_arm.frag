// An oral arm, shaded like gauze: brightest where it is seen edge on, and along its hem.
#include "glow.glsl"

in vec3 light, edge_light, normal, towards_eye;
in vec2 uv;
in float opacity;

void main() {
    float grazing = 1.0 - abs(dot(normalize(normal), towards_eye));
    grazing *= grazing;
    float hem = smoothstep(0.6, 1.0, abs(uv.x));
    float density = 0.2 + 0.3 * grazing + 0.2 * hem;
    float edge = HDR == 1 ? 1.0 : 1.3 * (1.0 - smoothstep(0.8, 1.0, abs(uv.x)));  // soft, with no multisampling
    pixel = emit(light * (0.4 + 0.7 * grazing) + edge_light * hem * hem, 0.5, edge * density * opacity);
}
