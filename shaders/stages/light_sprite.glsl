// The whole fragment shader of a sprite that adds a soft spot of light.
#include "tonemap.glsl"

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    float falloff = max(1.0 - dot(corner, corner), 0.0);
    pixel = vec4(finish(colour.rgb) * (colour.a * falloff * falloff), 0.0);
}
