#include "glow.glsl"
#include "sea.glsl"

in vec3 offset;
out vec4 pixel;

void main() {
    vec3 direction = normalize(offset);
    vec2 at = (eye + offset).xz * 1.15;
    float net = caustics(at);
#if HDR
    net *= 0.9 + 1.8 * caustics(at.yx * 0.37 + 5.0);
#endif
    float sunward = max(dot(direction, SUN), 0.0);
    sunward *= sunward * sunward;
    float near = smoothstep(0.3, 0.62, direction.y);
    pixel = glow(SUNLIGHT * daylight * net * near * near * sunward * sunward * 1.1, 0.0, 0.85);
}
