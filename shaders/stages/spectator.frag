// A head and shoulders, whose tops catch the stage's light.
#include "tonemap.glsl"
#include "stage.glsl"

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    vec2 point = corner * vec2(0.28, 0.45);  // metres
    float head = length((point - vec2(0.0, 0.3)) * vec2(1.0, 0.85)) - 0.105;
    float body = length(max(vec2(abs(point.x) - 0.09, point.y - 0.02), 0.0)) - 0.16;
    float edge = min(head, body), rim = coverage(-edge - 0.02, 0.05) * max(corner.y, 0.0);
    float opacity = colour.a * coverage(edge, 0.015) * min(1.5 + 1.5 * corner.y, 1.0);
    pixel = vec4(finish(colour.rgb + 0.1 * rim * (wash + 0.3 * accent)), 1.0) * opacity;
}
