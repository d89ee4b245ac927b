// The table under the baseboard: darker beside the board (baked into `roughness`) and away from the window.
#include "surface.glsl"

uniform vec2 resolution;

void main() {
    vec2 from_window = gl_FragCoord.xy / resolution - vec2(0.25, 0.8);
    float light = 1.75 - 0.85 * dot(from_window, from_window);
    pixel = vec4(finish(surface.colour.rgb * surface.roughness * light), 1.0);
}
