// The front rows of the concert's audience, as silhouettes.
#include "audience.glsl"

void main() {
    int index = sprite_count - 1 - grid_index();
    vec4 random = random4(index);
    vec3 head = spectator_head(index, random), chest = head - vec3(0.0, 0.3 / set_placement.w, 0.0);
    float lean = 0.1 * sin(TAU * (beats / 4.0 + 0.2 * random.z));
    emit_sprite(chest, vec2(0.28, 0.45), lean, 0.002 + 0.01 * wash * random.y, out_of_the_way(head));
}
