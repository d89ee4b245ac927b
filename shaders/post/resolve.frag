// Resolves the multisampled HDR scene into premultiplied light and coverage, and the part of the light that blooms.
// Samples are averaged as they would be shown. Otherwise a bright one would outweigh the rest, and edges stay jagged.
#include "tonemap.glsl"

uniform sampler2DMS source;

layout(location = 0) out vec4 pixel;
layout(location = 1) out vec4 glare;  // and the share of the pixel's light that is a glow, not a surface

const float BLOOM_THRESHOLD = 0.5;  // of light. A painted colour blooms only above white.

// The share of a translucent sample's light that is more than a white surface of its opacity would give.
float glow_share(float light, float opacity) {
    return max(1.0 - opacity / ((1.0 - opacity * opacity * opacity * opacity) * light + 1e-6), 0.0);
}

void main() {
    vec3 shown = vec3(0.0), bright = vec3(0.0);
    vec2 glow = vec2(0.0, 1e-6);
    float coverage = 0.0, drawn = 0.0;
    for (int index = 0; index < MULTISAMPLES; index++) {
        vec4 texel = clamp(texelFetch(source, ivec2(gl_FragCoord.xy), index), 0.0, MAX_SCENE_LIGHT);
        float painted = clamp((texel.a - 1.0) / (PAINTED_ALPHA - 1.0), 0.0, 1.0), opacity = min(texel.a, 1.0);
        shown += sqrt(mix(filmic_curve(texel.rgb), painted_curve(texel.rgb), painted));
        bright += max(texel.rgb - mix(BLOOM_THRESHOLD, 1.0, painted), 0.0);
        coverage += opacity;
#ifdef USE_BACKDROP
        float light = max(max(texel.r, texel.g), texel.b);
        glow += light * vec2(glow_share(light, opacity), 1.0);
        drawn += float(light + opacity > 0.0);
#else
        drawn += 1.0;  // what is empty is black
#endif
    }
    shown /= max(drawn, 1.0);
    pixel = vec4(inverse_filmic_curve(shown * shown) * drawn, coverage) / float(MULTISAMPLES);
    glare = vec4(bright / float(MULTISAMPLES), glow.x / glow.y);
}
