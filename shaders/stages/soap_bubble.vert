// Soap bubbles that rise round the performers, more of them in a chorus.
#include "sprite.glsl"

void main() {
    vec4 place = random4(2 * grid_index()), bubble = random4(2 * grid_index() + 1);
    float rise = fract(place.z + song_time * (0.025 + 0.03 * bubble.x));
    vec2 ground = mix(1.8, 6.5, place.x) * vec2(sin(TAU * place.y), cos(TAU * place.y));
    ground += 0.3 * sin(song_time * vec2(0.5, 0.37) + TAU * bubble.yz);
    vec3 centre = vec3(ground.x, 0.15 + 4.5 * rise, ground.y);
    float is_shown = clamp(8.0 * (0.45 + 0.7 * intensity - place.w), 0.0, 1.0);
    float opacity = is_shown * min(12.0 * min(rise, 1.0 - rise), 1.0) * clear_of_lens(centre);
    float radius = (0.035 + 0.09 * bubble.w * bubble.w) * sqrt(set_placement.w) * (1.0 + 0.15 * pulse);
    emit_sprite(centre, vec2(radius), 0.0, vec3(bubble.y + 0.1 * song_time), opacity);
}
