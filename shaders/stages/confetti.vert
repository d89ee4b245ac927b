// Confetti or petals, which flutter down over the whole set.
#include "sprite.glsl"

uniform float fall_time;  // seconds since the first was let go
uniform float release;    // seconds over which they are let go, after which each falls again if `repeats`
uniform bool repeats;
uniform float density;    // the fraction of them that show
uniform float flake_size;  // metres from its middle to its end
uniform vec3 flake_colours[3];

const float DROP_HEIGHT = 5.0;  // metres

void main() {
    vec4 place = random4(2 * grid_index()), flake = random4(2 * grid_index() + 1);
    float duration = DROP_HEIGHT / mix(0.55, 1.0, flake.x), age = fall_time - release * place.z * place.z;
    age = repeats ? mod(age, duration) : age;
    float fallen = age / duration, spin = TAU * flake.y + age * (2.0 + 3.0 * flake.z);

    // Thrown confetti starts fast, so that it is in the picture on the beat.
    float thrown = repeats ? 0.0 : 0.45 * flake.x * (1.0 - exp(-4.0 * max(age, 0.0)));
    float height = DROP_HEIGHT * (1.0 - fallen) * (1.0 - thrown);
    vec2 ground = 5.5 * sqrt(place.x) * vec2(sin(TAU * place.y), cos(TAU * place.y));
    ground += 0.16 * vec2(sin(0.6 * spin), cos(0.43 * spin)) + vec2(0.9 * fallen - 0.6, -0.8);
    vec3 centre = vec3(ground.x, height, ground.y);

    float facing = abs(sin(spin)), is_shown = clamp(10.0 * (density - place.w), 0.0, 1.0);
    float opacity = is_shown * clamp(25.0 * min(fallen, 1.0 - fallen), 0.0, 1.0) * clear_of_lens(centre);
    vec3 light = flake_colours[grid_index() % 3] * (0.55 + 0.6 * facing * facing);
    vec2 half_size = flake_size * sqrt(set_placement.w) * vec2(1.0, 0.12 + 0.55 * facing);
    emit_sprite(centre, half_size, 0.37 * spin + TAU * flake.w, light, opacity);
}
