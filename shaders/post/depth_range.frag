// For each pixel: the nearest and the farthest of its samples in metres, and the fraction of them that are near.
#include "view_rays.glsl"

uniform sampler2DMS depths;

out vec4 pixel;

void main() {
    float near = 1.0, far = 0.0, sum = 0.0;
    for (int index = 0; index < MULTISAMPLES; index++) {
        float depth = texelFetch(depths, ivec2(gl_FragCoord.xy), index).r;
        near = min(near, depth);
        far = max(far, depth);
        sum += depth;
    }
    float near_fraction = clamp((far - sum / float(MULTISAMPLES)) / (far - near + 1e-6), 0.0, 1.0);
    pixel = vec4(linear_depth(near), linear_depth(far), near_fraction, 0.0);
}
