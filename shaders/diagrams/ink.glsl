// Output for diagrams in the world. Their ink is sRGB, and reaches the display unchanged at any quality.
#include "tonemap.glsl"

out vec4 pixel;

// Inverts `tonemap_to_srgb`, so that the pipeline gives `ink` back. The result is premultiplied by `coverage`.
vec4 encode_ink(vec3 ink, float coverage) {
    vec3 root = 5.5 - sqrt(30.25 - 10.0 * ink), filmic = root * root / 1.1;
    vec3 a = 1.0 - filmic, b = 0.29 - 0.72 * filmic;
    return vec4(finish((sqrt(b * b + 0.94 * a * filmic) - b) / (2.0 * a)), 1.0) * coverage;
}
