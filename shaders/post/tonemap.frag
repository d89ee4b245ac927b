// The last pass: adds bloom to the HDR scene and tone-maps it. At low quality it only copies the scene.
#include "tonemap.glsl"

uniform sampler2D source, bloom_map;
uniform float bloom_strength;
uniform vec4 backdrop;
uniform bool exact_backdrop;  // the backdrop shows wherever nothing was drawn

in vec2 uv;
out vec4 pixel;

void main() {
    vec4 scene = texture(source, uv);
    float coverage = exact_backdrop ? scene.a : 1.0;
#if HDR
    vec3 light = reinhard_decode(scene.rgb / max(coverage, 0.001)) + bloom_strength * texture(bloom_map, uv).rgb;
    vec3 colour = tonemap_to_srgb(light);
    pixel = mix(backdrop, vec4(min(colour, 1.0), 1.0), coverage);
#else
    pixel = vec4(scene.rgb, coverage);
#endif
}
