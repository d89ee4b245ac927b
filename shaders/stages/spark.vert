// Fountains of sparks, which fire when a chorus lands. The data holds each fountain's position.
#include "sprite.glsl"

uniform int fountain_count;
uniform float burn;  // seconds

const float LIFE = 1.0, GRAVITY = 7.0;

vec3 flight(vec3 velocity, float age) {
    return velocity * age - vec3(0.0, 0.5 * GRAVITY * age * age, 0.0);
}

void main() {
    vec4 random = random4(grid_index());
    float age = mod(since_chorus - LIFE * random.x, LIFE), birth = since_chorus - age;
    vec2 spread = 0.6 * random.y * vec2(sin(TAU * random.z), cos(TAU * random.z));
    vec3 velocity = vec3(spread.x, 4.2 + 2.4 * random.w, spread.y);
    velocity.y *= clamp((burn - birth) / 0.8, 0.4, 1.0);
    vec3 nozzle = fetch_data(grid_index() % fountain_count).xyz;
    vec3 light = mix(vec3(6.0, 4.2, 2.0), vec3(3.0, 1.0, 0.15), age / LIFE);
    float opacity = step(0.0, birth) * step(birth, burn) * min(3.0 * (1.0 - age / LIFE), 1.0);
    vec3 tail = nozzle + flight(velocity, max(age - 0.035, 0.0)), head = nozzle + flight(velocity, age);
    emit_streak(tail, head, 0.012 * set_placement.w, light, opacity);
}
