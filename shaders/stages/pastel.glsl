// The pastel set's paints and its sky.
#include "stage.glsl"

uniform mat4x3 paints;  // four pastels, as columns

// The level of the light on the set, which comes up for a chorus.
float light_level() {
    return 0.74 + 0.28 * intensity;
}

// A paint with less white in it, for what lies behind the performers, whose skin and hair may be as pale as the set.
vec3 deep_paint(int index) {
    return 0.88 * paints[index] * paints[index];
}

// The sky in a direction that rises by `slope`. It is deeper in a verse, and takes some of the section's colour.
vec3 pastel_sky(float slope) {
    vec3 low = mix(deep_paint(2), deep_paint(1), 0.6) + 0.05;
    vec3 high = mix(mix(0.8 * deep_paint(2), deep_paint(1), 0.3 + 0.7 * intensity), wash, 0.06);
    return mix(low, high, smoothstep(-0.02, 0.14, slope)) * light_level();
}
