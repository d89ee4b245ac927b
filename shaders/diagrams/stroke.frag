// A stroke, anti-aliased by the signed distance to its capsule or to the capsule's outline.
#include "ink.glsl"

in vec2 local_position;
flat in vec3 shape;
flat in vec4 ink;

void main() {
    float dist = length(vec2(local_position.x - clamp(local_position.x, 0.0, shape.x), local_position.y)) - shape.y;
    float pixel_width = max(length(vec2(dFdx(dist), dFdy(dist))), 1e-5);
    if (shape.z > 0.0) dist = max(dist, -dist - shape.z);
    pixel = encode_ink(ink.rgb, ink.a * clamp(0.5 - dist / pixel_width, 0.0, 1.0));
}
