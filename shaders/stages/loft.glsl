// The loft's windows, which its walls show, its floor reflects and the sun shines through.
// Each wall has one in the middle of every bay. loft.py models the fittings to these measurements.
#include "stage.glsl"

const float BAY = 3.0, STOREY = 5.0, SILL = 0.85, SPRING_LINE = 3.2, WINDOW_HALF_WIDTH = 0.9;
const float FRONT_WALL = 60.0;  // so far off that no shot sees it
const vec3 PLASTER = vec3(0.62, 0.54, 0.44);

// A point of a wall, given along and up it, as its offset from the middle of its bay and its height in its storey.
vec2 bay_coords(vec2 wall) {
    return vec2((fract(wall.x / BAY + 0.5) - 0.5) * BAY, fract(wall.y / STOREY) * STOREY);
}

// The signed distance from a window's arched opening.
float window_distance(vec2 bay) {
    return max(length(vec2(bay.x, max(bay.y - SPRING_LINE, 0.0))) - WINDOW_HALF_WIDTH, SILL - bay.y);
}

// How much of a window's glass its glazing bars leave clear.
float between_bars(vec2 bay, float blur) {
    float upright = lines(bay.x / 0.6 + 0.5, 0.06, blur / 0.6);
    return (1.0 - upright) * (1.0 - lines((bay.y - SILL) / 0.785, 0.045, blur / 0.785));
}

// How much of a ray from inside the room gets out through a window. Its edges blur by `spread` for each metre.
float through_windows(vec3 point, vec3 ray, float spread) {
    vec2 walls = vec2(ray.x < 0.0 ? -set_size.x : set_size.x, ray.z < 0.0 ? -set_size.y : FRONT_WALL);
    vec2 reaches = abs(walls - point.xz) / max(abs(ray.xz), 1e-4);
    float reach = min(reaches.x, reaches.y), blur = 0.015 + spread * reach;
    vec3 hit = point + reach * ray;
    vec2 bay = bay_coords(vec2(reaches.x < reaches.y ? hit.z : hit.x, hit.y));
    return coverage(window_distance(bay), blur) * (spread < 0.02 ? between_bars(bay, blur) : 0.9);
}

// The sun is veiled in a verse, and comes out for a chorus.
float sunshine() {
    return 0.32 + 0.72 * intensity + 0.15 * pulse;
}
