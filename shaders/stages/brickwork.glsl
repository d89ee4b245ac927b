// Red brick in stretcher bond.
#include "stage.glsl"

const vec2 BRICK = vec2(0.25, 0.085);  // metres, with its mortar

// Its colour at a point along and up a wall, where a pixel is `blur` metres wide.
vec3 brickwork(vec2 wall, float blur) {
    vec2 coords = wall / BRICK;
    coords.x += 0.5 * floor(coords.y);
    float firing = mix(hash(floor(coords)), 0.5, min(10.0 * blur, 1.0));
    float mortar = max(lines(coords.x, 0.045, blur / BRICK.x), lines(coords.y, 0.14, blur / BRICK.y));
    return mix(mix(vec3(0.22, 0.07, 0.04), vec3(0.44, 0.19, 0.1), firing), vec3(0.4, 0.33, 0.27), mortar);
}
