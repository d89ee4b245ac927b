// Fireworks over the skyline. The data holds two texels for each shell: its centre and its age, then its light.
#include "sprite.glsl"

uniform int shell_count;
uniform float life;  // seconds

const float BURST_RADIUS = 38.0, FALL = 2.5;  // metres, and metres in the first second

vec3 flight(vec3 direction, float age) {
    return direction * BURST_RADIUS * (1.0 - exp(-2.4 * age)) - vec3(0.0, FALL * age * age, 0.0);
}

void main() {
    int shell = grid_index() % shell_count, star = grid_index() / shell_count;
    vec4 centre = fetch_data(2 * shell), random = random4(star);
    float height = 1.0 - 2.0 * (float(star) + 0.5) / float(sprite_count / shell_count), turn = 2.399963 * float(star);
    vec2 ring = sqrt(1.0 - height * height) * vec2(cos(turn), sin(turn));
    vec3 direction = vec3(ring.x, height, ring.y) * (0.85 + 0.15 * random.x);
    float age = centre.w, left = 1.0 - age / (life * (0.7 + 0.3 * random.y));
    vec3 light = fetch_data(2 * shell + 1).rgb + 1.5 * exp(-3.0 * age);
    vec3 tail = centre.xyz + flight(direction, 0.55 * age), head = centre.xyz + flight(direction, age);
    emit_streak(tail, head, 0.6 * set_placement.w, light, clamp(2.0 * left, 0.0, 1.0) * smoothstep(0.0, 0.4, age));
}
