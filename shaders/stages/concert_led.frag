// The concert's LED wall, whose pixels show from close by.
#include "surface.glsl"
#include "concert.glsl"

const float LED_PITCH = 0.05;  // metres

void main() {
    vec2 coords = wall_coords(surface.local);
    float blur = fwidth(coords.x) + fwidth(coords.y);
    vec2 in_led = fract(coords / LED_PITCH) - 0.5;
    float dots = 1.0 + (0.5 - 3.0 * dot(in_led, in_led)) * clamp(1.3 - 2.2 * blur / LED_PITCH, 0.0, 1.0);
    pixel = vec4(finish(led_light(coords, blur) * dots + 0.6 * concert_haze(1.0)), 1.0);
}
