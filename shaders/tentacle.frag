#include "glow.glsl"

in vec3 light;
in float across, opacity;
out vec4 pixel;

void main() {
    pixel = glow(light, 0.0, opacity * (1.0 - across * across));
}
