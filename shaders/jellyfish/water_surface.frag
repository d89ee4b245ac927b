// The water's surface from below: caustics, brightest towards the sun and overhead.
#include "glow.glsl"
#include "sea.glsl"

in vec3 offset;

void main() {
    vec3 direction = normalize(offset);
    vec2 coords = (eye + offset).xz * 1.15;
    float net = caustics(coords);
#if HDR
    net *= 0.9 + 1.8 * caustics(coords.yx * 0.37 + 5.0);
#endif
    float sunward = max(dot(direction, SUN), 0.0);
    sunward *= sunward * sunward;
    float overhead = smoothstep(0.3, 0.62, direction.y);
    pixel = emit(SUNLIGHT * daylight * net * overhead * overhead * sunward * sunward * 1.1, 0.0, 0.85);
}
