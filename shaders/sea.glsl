// The light of the open water.
uniform vec3 eye;
uniform float time, daylight;

const float TAU = 6.2831853;
const float SURFACE = 15.5;  // metres
const vec3 SUN = vec3(-0.2, 0.79, -0.58);
const vec3 SUNLIGHT = vec3(0.3, 0.72, 0.9);

float hash(float seed) {
    return fract(sin(seed * 12.9898) * 437.585);
}

// Like the sine of so many turns, and far cheaper on a processor.
float wave(float turns) {
    float x = fract(turns) * 2.0 - 1.0;
    return -4.0 * x * (1.0 - abs(x));
}

// Shafts are parallel, so they fan out from the sun. From 0 to about 1.
float shafts(vec3 direction) {
    const vec3 SIDEWAYS = normalize(cross(SUN, vec3(0, 1, 0)));
    float turn = atan(dot(direction, SIDEWAYS), dot(direction, cross(SUN, SIDEWAYS))) / TAU;
    float broad = 0.5 + 0.3 * sin(TAU * (11.0 * turn + 0.013 * time)) + 0.2 * sin(TAU * (19.0 * turn - 0.021 * time));
    float fine = 0.55 + 0.25 * sin(TAU * (37.0 * turn + 0.05 * time)) + 0.2 * sin(TAU * (59.0 * turn - 0.07 * time));
#if HDR
    fine += 0.1 * sin(TAU * (97.0 * turn + 0.09 * time)) + 0.06 * sin(TAU * (163.0 * turn - 0.13 * time));
#endif
    return broad * broad * (0.3 + 1.6 * fine * fine);
}

// What the eye sees in a direction with nothing in the way.
vec3 open_water(vec3 direction) {
    float sunward = dot(direction, SUN) - 1.0, height = direction.y - 0.55;
    vec3 deep = vec3(0.0, 0.0002, 0.003) + vec3(0.0002, 0.008, 0.062) * exp(3.6 * min(height, 0.2));
    vec3 scattered = vec3(0.001, 0.075, 0.2) * exp(6.8 * sunward) + vec3(0.3, 0.8, 0.8) * exp(24.0 * sunward);
    vec3 beams = vec3(0.02, 0.2, 0.42) * exp(7.0 * sunward) * shafts(direction);
    return deep + (scattered + beams) * daylight;
}

// The net of light that ripples focus, from 0 to about 1. Its meshes are about one unit wide.
float caustics(vec2 at) {
    at += 0.2 * vec2(wave(0.37 * at.y + 0.07 * time), wave(0.31 * at.x - 0.06 * time));
    at += 0.09 * vec2(wave(0.83 * at.y - 0.11 * time + 0.3), wave(0.71 * at.x + 0.13 * time));
    float a = wave(0.4 * at.x + 0.05 * time), b = wave(dot(at, vec2(-0.23, 0.39)) - 0.08 * time);
    float c = wave(dot(at, vec2(-0.17, -0.31)) + 0.04 * time);
    vec3 creases = vec3(a + 0.6 * b, b + 0.6 * c, c + 0.6 * a);
    vec3 lines = 1.0 / (1.0 + 16.0 * creases * creases);
    float sum = lines.x + lines.y + lines.z;
    return sum * sum * 0.25;  // brightest where lines cross
}

// The share of each colour that reaches the eye from a place. Red goes first.
vec3 clarity(vec3 place) {
    return exp(-max(distance(place, eye) - 9.0, 0.0) * vec3(0.16, 0.125, 0.09));
}
