// What every model's fragment shader starts from.
#include "finish.glsl"

in Surface {
    vec3 position;  // in the world
    vec3 normal;
    vec3 local;     // in the mesh
    vec4 colour;
    float roughness;
} surface;

uniform vec3 eye;
out vec4 pixel;
