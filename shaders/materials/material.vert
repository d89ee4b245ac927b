// The vertex shader of all materials: morph targets, skinning, and the hull of MToon's outline.
#include "skinning.glsl"
#include "material_params.glsl"

uniform sampler2D morph_deltas, outline_width_texture;
uniform bool is_outline;
uniform vec2 resolution;
uniform float head_bone;
uniform vec4 head_sphere;  // its centre and radius in the mesh's space. The radius is 0 if no head is known.

layout(location = 5) in vec4 uv_sets;
layout(location = 6) in vec2 morph_range;  // this vertex's first morph delta, and their count
out vec4 vertex_uvs;
out float on_head;           // from 0 to 1
out float outline_strength;  // below 1 where the outline is drawn wider than it is

const float MIN_OUTLINE_PIXELS = HDR == 1 ? 0.45 : 0.6;  // a thinner line would break into dots, so it fades instead

// A delta is two texels: the position's with the target's index, then the normal's.
vec4 morph_texel(int index) {
    return texelFetch(morph_deltas, ivec2(index % DATA_WIDTH, index / DATA_WIDTH), 0);
}

void main() {
    vec3 morphed_position = position, morphed_normal = normal;
    int first = int(morph_range.x), count = morph_texels > 0 ? int(morph_range.y) : 0;
    for (int index = first; index < first + count; index++) {
        vec4 delta = morph_texel(2 * index);
        int target = int(delta.w);
        float weight = fetch_data(instance_start() + 1 + 3 * bone_count + target / 4)[target % 4];
        morphed_position += weight * delta.xyz;
        morphed_normal += weight * morph_texel(2 * index + 1).xyz;
    }
    float scale = skin_vertex(morphed_position, morphed_normal);
    vertex_uvs = uv_sets;
    // Parents come first, so of the bones near the head, the earlier ones are the neck's and the chest's.
    on_head = dot(weights, step(head_bone, bones)) * float(distance(position, head_sphere.xyz) < head_sphere.w);
    gl_Position = view_projection * vec4(surface.position, 1.0);
    outline_strength = 0.0;
    if (is_outline) {
        float depth = max(gl_Position.w, 1e-3);  // a triangle in view may have a corner behind the eye
        float view_height = 2.0 * depth / length(transpose(view_projection)[1].xyz);  // metres, at this depth
        float width = OUTLINE_WIDTH > 0.0 ? OUTLINE_WIDTH * scale : -OUTLINE_WIDTH * view_height;
        float least = MIN_OUTLINE_PIXELS * view_height / resolution.y;
        outline_strength = min(sqrt(width / least), 1.0);
        width = max(width, least);
#ifdef USE_OUTLINE_WIDTH_TEXTURE
        width *= textureLod(outline_width_texture, slot_uv(OUTLINE_WIDTH_SLOT, animate_uvs(uv_sets)), 0.0).g;
#endif
        gl_Position += view_projection * vec4(surface.normal * width, 0.0);
        gl_Position.z += 1e-6 * gl_Position.w;  // keeps an outline of no width behind a double-sided surface
    }
}
