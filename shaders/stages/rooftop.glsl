// The dusk over the rooftop, which also hazes the skyline and shines in the wet roof.
#include "stage.glsl"

uniform vec3 horizon_colour, belt_colour, zenith_colour;  // the belt is the band of sky between the other two
uniform vec3 sunset_direction;
uniform vec3 bulb_light;  // what the string lights cast on things near them

// How near a direction is to the sunset's, from 0 opposite it to 1.
float towards_sunset(vec3 ray) {
    float nearness = 0.5 + 0.5 * dot(ray, sunset_direction);
    nearness *= nearness;
    return nearness * nearness;
}

// The clear sky along a unit vector.
vec3 dusk(vec3 ray) {
    float sunset = towards_sunset(ray), height = max(ray.y, 0.0) / (0.09 + 0.08 * sunset);
    float belt = 1.0 / (1.0 + height * height), glow = belt * belt * belt;
    vec3 above = mix(zenith_colour, belt_colour, belt);
    return mix(above, horizon_colour * (0.3 + 0.9 * sunset), glow * (0.35 + 0.65 * sunset));
}

// The haze over the streets, far below the roof.
vec3 street_haze() {
    return 0.45 * zenith_colour + 0.16 * belt_colour;
}
