// Resolves the multisampled HDR scene into light and coverage, and the part of the light that blooms.
// Samples are averaged as they would be shown. Otherwise a bright one would outweigh the rest, and edges stay jagged.
#include "tonemap.glsl"

uniform sampler2DMS source;

layout(location = 0) out vec4 pixel;
layout(location = 1) out vec4 glare;

const float BLOOM_THRESHOLD = 0.5;  // of light. A painted colour blooms only above white.

void main() {
    vec3 shown = vec3(0.0), bright = vec3(0.0);
    float coverage = 0.0, drawn = 0.0;
    for (int index = 0; index < MULTISAMPLES; index++) {
        vec4 texel = max(texelFetch(source, ivec2(gl_FragCoord.xy), index), 0.0);
        vec3 light = min(texel.rgb, MAX_SCENE_LIGHT);
        float painted = clamp((texel.a - 1.0) / (PAINTED_ALPHA - 1.0), 0.0, 1.0);
        shown += sqrt(mix(filmic_curve(light), painted_curve(light), painted));
        bright += max(light - mix(BLOOM_THRESHOLD, 1.0, painted), 0.0);
        coverage += min(texel.a, 1.0);
        drawn += float(texel.a > 0.0 || light != vec3(0.0));
    }
#ifndef USE_BACKDROP
    drawn = float(MULTISAMPLES);  // what is empty is black
#endif
    shown /= max(drawn, 1.0);
    pixel = vec4(inverse_filmic_curve(shown * shown) * drawn, coverage) / float(MULTISAMPLES);
    glare = vec4(bright / float(MULTISAMPLES), 1.0);
}
