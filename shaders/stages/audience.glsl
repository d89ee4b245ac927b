// Where the concert's audience stands: in a pit round the deck, and beyond that on raked stands.
#include "sprite.glsl"

const float PIT_RADIUS = 8.3, STANDS_RADIUS = 12.0, HEAD_HEIGHT = -0.45;

// The head of a spectator, in set space. They are numbered outwards, and bounce on the beat in a chorus.
vec3 spectator_head(int index, vec4 random) {
    float radius = PIT_RADIUS + 0.0085 * float(index) + 0.4 * random.x;
    float azimuth = 0.72 * TAU * (fract(0.618034 * float(index)) - 0.5) + 0.03 * random.y;
    float bounce = 0.08 * intensity * smooth_triangle(beats + 0.5 + 0.2 * random.z);
    float rake = 0.38 * max(radius - STANDS_RADIUS, 0.0);
    float height = (HEAD_HEIGHT + 0.2 * random.w + bounce) / set_placement.w + rake;
    return vec3(radius * sin(azimuth), height, radius * cos(azimuth));
}

// Fades out a spectator who is next to the lens, or on the stands on the camera's side of the hall.
float out_of_the_way(vec3 head) {
    vec3 set_eye = to_set(eye);
    float is_near_side = smoothstep(0.0, 0.4, dot(normalize(head.xz), normalize(set_eye.xz + 1e-4)));
    return (1.0 - is_near_side * step(STANDS_RADIUS, length(head.xz))) * smoothstep(2.0, 3.0, distance(head, set_eye));
}
