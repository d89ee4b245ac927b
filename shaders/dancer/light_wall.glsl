// The dancer's wall of lights: upright tubes that rise with the music, and a ring. The floor reflects it.
uniform vec3 wash_colour, lamp_colour;
uniform vec3 wall_placement;  // the x and z of its foot, and its scale
uniform vec3 music;           // its energy, its pulse, and an angle that makes a full turn in 32 counts

const vec3 STAGE_BLACK = vec3(0.0007, 0.0009, 0.002);
const float TUBE_GAP = 0.62, RING_HEIGHT = 1.45, RING_RADIUS = 2.1;

// The glow at `dist` metres from a line of light. `blur` spreads the glow and keeps its total.
float line_glow(float dist, float blur) {
    float width = 0.016 + blur;
    return 0.016 * width / (dist * dist + width * width);
}

// A triangle wave between 0 and 1, with rounded peaks and a period of 1. It is cheaper than a sine.
float smooth_triangle(float x) {
    float ramp = abs(2.0 * fract(x) - 1.0);
    return ramp * ramp * (3.0 - 2.0 * ramp);
}

// The light that the wall emits at `coords`, in metres across and up it.
vec3 wall_light(vec2 coords, float blur) {
    coords = vec2(abs(coords.x - wall_placement.x), coords.y) / wall_placement.z;
    float side_falloff = 1.0 / (1.0 + 0.022 * coords.x * coords.x);
    float height_falloff = 1.0 / (1.0 + 0.9 * coords.y + 0.35 * coords.y * coords.y);

    float tube_index = floor(coords.x / TUBE_GAP), cycle = music.z / 6.283185;
    float height = 0.5 + (0.6 + 1.9 * music.x) * (0.25 + 0.75 * smooth_triangle(0.13 * tube_index - 4.0 * cycle))
        + 0.5 * music.y;
    float across = coords.x - (tube_index + 0.5) * TUBE_GAP;
    float tube = max(line_glow(across, blur) - line_glow(0.5 * TUBE_GAP, blur), 0.0) * step(4.0, tube_index);
    tube *= clamp((height - coords.y) / (0.5 + 4.0 * blur), 0.0, 1.0);

    float ring = line_glow(length(coords - vec2(0.0, RING_HEIGHT)) - RING_RADIUS, blur);
    float lit = 1.9 * tube + 2.3 * ring;  // its square is added in white, so that the brightest parts burn out
    return side_falloff * side_falloff
        * (wash_colour * (0.26 * height_falloff * height_falloff + 0.009) + lamp_colour * lit + 0.1 * lit * lit);
}
