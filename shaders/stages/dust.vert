// Dust that drifts through the loft, and shows where the sun catches it.
#include "sprite.glsl"
#include "loft.glsl"

uniform vec3 key_direction, key_colour;

void main() {
    vec4 place = random4(2 * grid_index()), mote = random4(2 * grid_index() + 1);
    float rise = fract(place.y + song_time * 0.008 * (0.3 + mote.x));
    vec3 centre = vec3((2.0 * place.x - 1.0) * set_size.x, 3.6 * rise, (2.0 * place.z - 1.0) * set_size.y);
    centre += 0.22 * sin(song_time * vec3(0.23, 0.31, 0.19) + TAU * mote.yzw);
    float glint = 0.45 + 0.55 * smooth_triangle(beats / 8.0 + place.w) + pulse * step(0.6, mote.w);
    float sun = 0.12 + through_windows(centre, key_direction, 0.03) * sunshine();
    float opacity = 0.7 * sun * glint * min(8.0 * min(rise, 1.0 - rise), 1.0) * clear_of_lens(centre);
    emit_sprite(centre, vec2(0.006 + 0.01 * mote.x * mote.x), 0.0, 1.5 * key_colour, opacity);
}
