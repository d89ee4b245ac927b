// Output for diagrams in the world. Their ink is sRGB, and reaches the display unchanged at any quality.
#include "tonemap.glsl"

out vec4 pixel;

// Inverts `tonemap_to_srgb`, so that the pipeline gives `ink` back. The result is premultiplied by `coverage`.
vec4 encode_ink(vec3 ink, float coverage) {
    vec3 root = 5.5 - sqrt(30.25 - 10.0 * ink), colour = encode_light(inverse_filmic_curve(root * root));
    return vec4(colour, 1.0) * perceptual_opacity(colour, coverage);
}
