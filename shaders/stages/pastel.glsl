// The pastel set's paints and its sky.
#include "stage.glsl"

uniform mat4x3 paints;  // four pastels, as columns

// The sky in a direction that rises by `slope`. It takes a little of the section's colour.
vec3 pastel_sky(float slope) {
    vec3 high = paints[1] * paints[1], low = mix(paints[2], paints[1], 0.5) + 0.1;
    return mix(low, mix(high, wash, 0.12), smoothstep(-0.02, 0.14, slope)) * (0.85 + 0.2 * intensity);
}
