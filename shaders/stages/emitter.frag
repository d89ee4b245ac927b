// A surface that gives light of its own colour, such as a strip of LEDs or a neon tube.
#include "surface.glsl"
#include "stage.glsl"
#include "cutaway.glsl"

void main() {
    if (is_cut_away(to_set(eye))) discard;
    pixel = vec4(finish(surface.colour.rgb), 1.0);
}
