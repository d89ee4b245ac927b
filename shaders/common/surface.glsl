// The inputs and the output of a model's fragment shader. Users' shaders include this: see docs/own-scene.md.
#include "tonemap.glsl"

in Surface {
    vec3 position;  // in world space
    vec3 normal;    // in world space, and not normalised
    vec3 local;     // the position in the mesh's own space
    vec4 colour;    // the vertex's colour times the instance's tint, and the tint's opacity
    float roughness;  // the vertex colour's fourth number, to which some materials give another meaning
} surface;

uniform vec3 eye;
layout(location = 0) out vec4 pixel;
