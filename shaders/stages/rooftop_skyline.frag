// The city's towers, paler with distance. More of their windows light up in a chorus.
// A vertex's colour is that of its tower's windows, and its roughness is the tower's own random number.
#include "surface.glsl"
#include "rooftop.glsl"

const vec2 WINDOW_PITCH = vec2(1.7, 2.5);  // metres

void main() {
    vec3 point = surface.local, normal = surface.normal;
    float range = length(point.xz), seed = surface.roughness;
    vec2 coords = vec2(point.x * normal.z - point.z * normal.x, point.y) / WINDOW_PITCH, blur = fwidth(coords) + 1e-4;
    float pane = (1.0 - lines(coords.x, 0.6 * seed, blur.x)) * (1.0 - lines(coords.y, 0.55, blur.y));
    float chance = hash(floor(coords)), share = 0.06 + 0.2 * seed + 0.14 * intensity;
    float lit = mix(clamp(8.0 * (share - chance), 0.0, 1.0), 0.7 * share, clamp(2.0 * blur.x - 0.6, 0.0, 1.0));

    float sunset = max(dot(normal, sunset_direction) + 0.25, 0.0) + max(normal.y, 0.0);
    vec3 facade = zenith_colour * (0.16 + 0.14 * seed + 0.1 * pane) + 0.1 * belt_colour * sunset;
    vec3 haze = 0.5 * zenith_colour + 0.45 * belt_colour + 0.07 * horizon_colour * towards_sunset(point / range);
    float fog = clamp(range / 1250.0 - 0.06, 0.0, 1.0);
    vec3 light = mix(facade + surface.colour.rgb * pane * lit * (1.0 - abs(normal.y)), haze, fog);
    pixel = vec4(finish(mix(light, street_haze(), clamp(-0.0095 * point.y - 0.1, 0.0, 1.0))), 1.0);
}
