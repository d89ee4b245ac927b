// The dancer's wall of lights, as the wall shows it and as the floor mirrors it.
uniform vec3 wash, lamps;  // colours
uniform vec3 wall;         // the x and z of its foot, and its scale
uniform vec3 meter;        // the music's energy, its pulse, and an angle that goes round in 32 counts

const vec3 DARK = vec3(0.0007, 0.0009, 0.002);
const float TUBE_GAP = 0.62, RING_HEIGHT = 1.45, RING_RADIUS = 2.1;

// A line of light `away` from here, whose glow is spread by `blur` without growing.
float glow(float away, float blur) {
    float width = 0.016 + blur;
    return 0.016 * width / (away * away + width * width);
}

// Zigzags from 0 to 1 and back, with rounded ends, once for each unit. It is cheaper than a sine.
float wave(float at) {
    float ramp = abs(2.0 * fract(at) - 1.0);
    return ramp * ramp * (3.0 - 2.0 * ramp);
}

// `at` is metres across and up the wall.
vec3 wall_light(vec2 at, float blur) {
    at = vec2(abs(at.x - wall.x), at.y) / wall.z;
    float near = 1.0 / (1.0 + 0.022 * at.x * at.x);
    float rise = 1.0 / (1.0 + 0.9 * at.y + 0.35 * at.y * at.y);

    float number = floor(at.x / TUBE_GAP), turn = meter.z / 6.283185;
    float height = 0.5 + (0.6 + 1.9 * meter.x) * (0.25 + 0.75 * wave(0.13 * number - 4.0 * turn)) + 0.5 * meter.y;
    float across = at.x - (number + 0.5) * TUBE_GAP;
    float tube = max(glow(across, blur) - glow(0.5 * TUBE_GAP, blur), 0.0) * step(4.0, number);
    tube *= clamp((height - at.y) / (0.5 + 4.0 * blur), 0.0, 1.0);

    float ring = glow(length(at - vec2(0.0, RING_HEIGHT)) - RING_RADIUS, blur);
    float lit = 1.9 * tube + 2.3 * ring;
    return near * near * (wash * (0.26 * rise * rise + 0.009) + lamps * lit + 0.1 * lit * lit);  // cores burn white
}
