#include "glow.glsl"
#include "sea.glsl"

in vec3 offset;
out vec4 pixel;

void main() {
    vec3 direction = normalize(offset);
    vec2 at = (eye + offset).xz * 0.55;
    float net = caustics(at);
#if HDR
    net = 0.7 * net + 0.9 * net * caustics(at.yx * 2.3 + 5.0);
#endif
    float sunward = max(dot(direction, SUN), 0.0);
    sunward *= sunward * sunward;
    float near = smoothstep(0.33, 0.62, direction.y);
    pixel = glow(SUNLIGHT * daylight * (0.15 + 1.6 * sunward * sunward), 0.0, net * near * sunward);
}
