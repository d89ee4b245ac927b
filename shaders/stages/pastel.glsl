// The pastel set's paints and its sky.
#include "stage.glsl"

uniform mat4x3 paints;  // four pastels, as columns

// The level of the light on the set, which comes up for a chorus.
float light_level() {
    return 0.74 + 0.28 * intensity;
}

// The sky in a direction that rises by `slope`. It is deeper in a verse, and takes some of the section's colour.
vec3 pastel_sky(float slope) {
    vec3 high = paints[1] * paints[1], low = mix(paints[2], paints[1], 0.45);
    high = mix(mix(0.8 * paints[2] * paints[2], high, 0.3 + 0.7 * intensity), wash, 0.1);
    return mix(low, high, smoothstep(-0.02, 0.14, slope)) * light_level();
}
