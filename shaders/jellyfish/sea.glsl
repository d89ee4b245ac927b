// The light of the open water: its colour, shafts of sunlight, caustics and absorption.
uniform vec3 eye;
uniform float time, daylight;  // seconds, and the brightness of the sun

const float TAU = 6.2831853;
const float SURFACE_HEIGHT = 15.5;  // metres
const vec3 SUN = vec3(-0.2, 0.79, -0.58);  // towards it
const vec3 SUNLIGHT = vec3(0.3, 0.72, 0.9);

float hash(float seed) {
    return fract(sin(seed * 12.9898) * 437.585);
}

// A parabolic approximation of sin(TAU * turns), far cheaper for a software renderer.
float fast_sin_turns(float turns) {
    float x = fract(turns) * 2.0 - 1.0;
    return -4.0 * x * (1.0 - abs(x));
}

// The brightness of the sun's shafts in a direction, from 0 to about 1. Being parallel, they fan out from the sun.
float light_shafts(vec3 direction) {
    const vec3 SIDEWAYS = normalize(cross(SUN, vec3(0, 1, 0)));
    float azimuth = atan(dot(direction, SIDEWAYS), dot(direction, cross(SUN, SIDEWAYS))) / TAU;
    float broad = 0.5 + 0.3 * sin(TAU * (11.0 * azimuth + 0.013 * time))
        + 0.2 * sin(TAU * (19.0 * azimuth - 0.021 * time));
    float fine = 0.55 + 0.25 * sin(TAU * (37.0 * azimuth + 0.05 * time))
        + 0.2 * sin(TAU * (59.0 * azimuth - 0.07 * time));
#if HDR
    fine += 0.1 * sin(TAU * (97.0 * azimuth + 0.09 * time)) + 0.06 * sin(TAU * (163.0 * azimuth - 0.13 * time));
#endif
    return broad * broad * (0.3 + 1.6 * fine * fine);
}

// The light that arrives from a direction with nothing in the way.
vec3 water_radiance(vec3 direction) {
    float sunward = dot(direction, SUN) - 1.0, height = direction.y - 0.55;
    vec3 deep = vec3(0.0, 0.0002, 0.003) + vec3(0.0002, 0.008, 0.062) * exp(3.6 * min(height, 0.2));
    vec3 scattered = vec3(0.001, 0.075, 0.2) * exp(6.8 * sunward) + vec3(0.3, 0.8, 0.8) * exp(24.0 * sunward);
    vec3 beams = vec3(0.02, 0.2, 0.42) * exp(7.0 * sunward) * light_shafts(direction);
    return deep + (scattered + beams) * daylight;
}

// The net of light that the surface's ripples focus, from 0 to about 1. Its cells are about one unit wide.
float caustics(vec2 coords) {
    coords += 0.2 * vec2(fast_sin_turns(0.37 * coords.y + 0.07 * time), fast_sin_turns(0.31 * coords.x - 0.06 * time));
    coords += 0.09 * vec2(
        fast_sin_turns(0.83 * coords.y - 0.11 * time + 0.3), fast_sin_turns(0.71 * coords.x + 0.13 * time));
    float a = fast_sin_turns(0.4 * coords.x + 0.05 * time);
    float b = fast_sin_turns(dot(coords, vec2(-0.23, 0.39)) - 0.08 * time);
    float c = fast_sin_turns(dot(coords, vec2(-0.17, -0.31)) + 0.04 * time);
    vec3 creases = vec3(a + 0.6 * b, b + 0.6 * c, c + 0.6 * a);
    vec3 lines = 1.0 / (1.0 + 16.0 * creases * creases);
    float sum = lines.x + lines.y + lines.z;
    return sum * sum * 0.25;  // brightest where lines cross
}

// The fraction of each colour that reaches the eye from a position (Beer-Lambert). Red is absorbed first.
vec3 transmittance(vec3 position) {
    return exp(-max(distance(position, eye) - 9.0, 0.0) * vec3(0.16, 0.125, 0.09));
}
