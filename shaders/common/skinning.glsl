// Instancing and linear blend skinning. A rigid mesh is one with a single bone.
// For each instance the data texture holds its tint, three matrix rows for each bone, and any morph weights.
#include "data_texture.glsl"

uniform mat4 view_projection;
uniform int bone_count, morph_texels, first_instance;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 colour;
layout(location = 3) in vec4 bones;
layout(location = 4) in vec4 weights;

out Surface {
    vec3 position;
    vec3 normal;
    vec3 local;
    vec4 colour;
    float roughness;
} surface;

// The index of this instance's first texel.
int instance_start() {
    return (first_instance + gl_InstanceID) * (1 + 3 * bone_count + morph_texels);
}

// Fills in `surface` from a position and a normal in the mesh's space, and returns the transform's scale along Y.
float skin_vertex(vec3 local_position, vec3 local_normal) {
    int start = instance_start();
    mat3x4 rows = mat3x4(0.0);
    for (int slot = 0; slot < 4 && weights[slot] > 0.0; slot++) {
        int first = start + 1 + 3 * int(bones[slot]);
        rows += weights[slot] * mat3x4(fetch_data(first), fetch_data(first + 1), fetch_data(first + 2));
    }
    mat3 axes = transpose(mat3(rows));
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));

    surface.position = vec4(local_position, 1.0) * rows;
    surface.normal = normalize(cofactors * local_normal);
    surface.local = local_position;
    surface.colour = vec4(colour.rgb, 1.0) * fetch_data(start);
    surface.roughness = colour.a;
    return length(axes[1]);
}
