// What the fragment shaders of all materials share: textures, the alpha test, normal mapping and the output.
// A material is compiled with USE_NAME_TEXTURE for each texture that it has, so that it pays for no others.
#include "surface.glsl"
#include "lighting.glsl"
#include "material_params.glsl"

uniform sampler2D base_colour_texture, emissive_texture, normal_texture;
uniform vec4 cutaway[4];  // planes beyond which nothing above the ground is drawn
uniform float min_alpha;  // raises the material's own cutoff, to draw only the solid parts of a blended one

in vec4 vertex_uvs;
#ifdef USE_BLENDING
layout(location = 0, index = 1) out vec4 blend_factor;  // the opacity, since `pixel`'s alpha also marks painted colours
#endif

vec4 sample_slot(sampler2D image, int slot) {
    return texture(image, slot_uv(slot, animate_uvs(vertex_uvs)));
}

// The base colour and opacity.
vec4 base_colour() {
    // With materials, the component that other meshes use for roughness is the vertex's opacity.
    vec4 colour = BASE_COLOUR * vec4(surface.colour.rgb, surface.roughness);
#ifdef USE_BASE_COLOUR_TEXTURE
    colour *= sample_slot(base_colour_texture, BASE_COLOUR_SLOT);
#endif
    return colour;
}

// Discards a fragment that is below the alpha cutoff, or cut away. Call it last: after a discard, GLSL leaves the
// neighbours' derivatives undefined, and with them their mipmap levels and the width of a toon's shade boundary.
void discard_if_hidden(float opacity) {
#ifdef USE_ALPHA_TEST
    if (opacity < max(ALPHA_CUTOFF, min_alpha)) discard;
#endif
#ifdef USE_CUTAWAY
    vec4 beyond = vec4(surface.position, 1.0) * mat4(cutaway[0], cutaway[1], cutaway[2], cutaway[3]);
    if (surface.position.y > 0.05 && any(greaterThan(beyond, vec4(0.0)))) discard;
#endif
}

vec3 emission() {
#ifdef USE_EMISSIVE_TEXTURE
    return EMISSIVE * sample_slot(emissive_texture, EMISSIVE_SLOT).rgb;
#else
    return EMISSIVE;
#endif
}

// The world normal after normal mapping, flipped on back faces.
// The tangent frame comes from screen-space derivatives, so the mesh needs no tangents.
vec3 shading_normal() {
    vec3 normal = normalize(surface.normal);
#ifdef USE_NORMAL_TEXTURE
    vec2 uv = slot_uv(NORMAL_SLOT, animate_uvs(vertex_uvs));
    vec3 a = cross(dFdy(surface.position), normal), b = cross(normal, dFdx(surface.position));
    vec3 along_u = a * dFdx(uv.x) + b * dFdy(uv.x), along_v = a * dFdx(uv.y) + b * dFdy(uv.y);
    vec3 mapped = texture(normal_texture, uv).xyz * 2.0 - 1.0;
    float squared_length = max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-30);
    float scale = (gl_FrontFacing ? NORMAL_SCALE : -NORMAL_SCALE) * inversesqrt(squared_length);
    normal = normalize(normal * max(mapped.z, 0.01) + (along_u * mapped.x - along_v * mapped.y) * scale);
#endif
    return gl_FrontFacing ? normal : -normal;
}

// Writes an encoded colour, unless the fragment is hidden.
void write_pixel(vec4 encoded, float opacity) {
    discard_if_hidden(opacity);
    pixel = encoded;
#ifdef USE_BLENDING
    blend_factor = vec4(clamp(opacity, 0.0, 1.0));
    pixel.a *= blend_factor.a;
#endif
}

// Writes a colour that is to be seen as it was painted. White comes out a little under the display's.
void write_painted(vec3 colour, float opacity) {
    colour = clamp(0.94 * colour, 0.0, MAX_SCENE_LIGHT);
#if HDR
    write_pixel(vec4(colour, PAINTED_ALPHA), opacity);
#else
    write_pixel(vec4(dithered_gamma(painted_curve(colour)), 1.0), opacity);
#endif
}
