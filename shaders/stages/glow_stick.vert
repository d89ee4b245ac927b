// The audience's glow sticks. They sway over two bars in a verse, and are raised and swung to the beat in a chorus.
#include "audience.glsl"

void main() {
    vec4 random = random4(grid_index()), stick = random4(grid_index() + sprite_count);
    vec3 head = spectator_head(grid_index(), random);
    float phase = 0.2 * random.z + 0.01 * head.x;
    float swing = mix(0.4 * sin(TAU * (beats / 8.0 + phase)), 0.55 * sin(TAU * (beats / 2.0 + phase)), intensity);
    vec3 hand = vec3(-0.4 * swing, 0.12 + 0.25 * intensity * stick.x, 0.15 * swing) / set_placement.w;

    vec3 light = stick.y < 0.5 ? accent : stick.y < 0.88 ? wash + 0.06 : vec3(0.9, 0.8, 0.7);
    float on_stands = smoothstep(0.0, 3.0, length(head.xz) - STANDS_RADIUS);  // there, they are only points of light
    vec2 half_size = mix(vec2(0.045, 0.19), vec2(0.07, 0.095), on_stands) * sqrt(set_placement.w);
    float opacity = out_of_the_way(head) * (0.25 + 0.75 * stick.z * stick.z) * (0.6 + 0.4 * intensity);
    emit_sprite(head + hand, half_size, swing + 0.4 * stick.w - 0.2, light * (2.5 + pulse), opacity);
}
