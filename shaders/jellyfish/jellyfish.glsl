// The shape of a jellyfish's bell and tentacles, from its row of the data that scenes/jellyfish/bodies.py lays out.
#include "procedural_grid.glsl"
#include "sea.glsl"

uniform ivec2 row_texels;  // the texels in a row: for the body, and then for the wake
uniform vec2 deformation;  // the fractions of radius lost and of height gained in a full contraction
uniform float wake_length;  // in bell radii

struct Jellyfish {
    int row;  // the index of its first texel
    vec3 centre;
    float radius;
    mat3 axes;         // of the bell, whose apex is along the second
    float phase;       // of the tentacles' wave, in radians
    vec3 contraction;  // of the crown, the rim and the skirt
    float opacity;
    float height, lobes, tentacle_length, seed;  // the lengths are in bell radii
};

Jellyfish load_jellyfish(int index) {
    int row = index * (row_texels.x + row_texels.y);
    vec4 body = fetch_data(row), pose = fetch_data(row + 1), pulse = fetch_data(row + 2), shape = fetch_data(row + 3);
    float seed = fetch_data(row + 9).x, spin = 2.4 * seed + 0.03 * time;
    vec3 across = normalize(cross(pose.xyz, vec3(sin(spin), 0.0, cos(spin))));
    mat3 axes = mat3(across, pose.xyz, cross(across, pose.xyz));
    return Jellyfish(row, body.xyz, body.w, axes, pose.w, pulse.xyz, pulse.w, shape.x, shape.y, shape.w, seed);
}

// A point of the bell, in radii from the centre. `around` is in radians; `down` is 0 at the apex and 1 at the margin.
vec3 bell_point(Jellyfish jelly, float around, float down) {
    float skirt = smoothstep(0.72, 1.0, down);
    float contraction = mix(jelly.contraction.x, jelly.contraction.y, down * down);
    float scallop = skirt * cos(jelly.lobes * around), sway = skirt * sin(3.0 * around + 1.3 * time + jelly.seed);
    float angle = down * 1.82 * (1.0 + 0.014 * scallop);
    float radius = sin(angle) * (1.0 - deformation.x * contraction * (0.25 + 0.75 * down));
    radius += skirt * skirt * (0.05 + 0.16 * (jelly.contraction.y - 1.3 * jelly.contraction.z))
        + 0.012 * scallop + 0.018 * sway;
    float height = jelly.height * (cos(angle) * (1.0 + deformation.y * contraction) + 0.03 * sway);
    return jelly.axes * vec3(radius * cos(around), height, radius * sin(around));
}

// The wake, `radii` back along the recent path: the offset from the centre, and the bell's contraction there.
vec4 wake_at(Jellyfish jelly, float radii) {
    float node = clamp(radii / wake_length, 0.0, 1.0) * float(row_texels.y - 1);
    int first = jelly.row + row_texels.x, last = row_texels.y - 1, index = int(node);
    float t = node - float(index);
    vec4 a = fetch_data(first + max(index - 1, 0)), b = fetch_data(first + index);
    vec4 c = fetch_data(first + min(index + 1, last));
    a = index == 0 ? 2.0 * b - c : a;
    return mix(mix(a, b, 0.5 + 0.5 * t), mix(b, c, 0.5 * t), t);  // a quadratic spline through the midpoints
}

// A point of a tentacle, in radii from the centre: the wake plus A x sin(B x + C), with x from 0 at the root to 1.
vec3 tentacle_point(Jellyfish jelly, float around, float x) {
    float random = hash(around + jelly.seed), span = jelly.tentacle_length * (0.62 + 0.38 * random);
    vec3 root = bell_point(jelly, around, 1.0), outward = jelly.axes * vec3(cos(around), 0.0, sin(around));
    vec4 past = wake_at(jelly, x * span);
    vec3 trailing = past.xyz - wake_at(jelly, 0.0).xyz;
    float loose = 1.0 - 1.0 / (1.0 + x * span * x * span * 2.0);
    trailing += outward * loose
        * (0.3 * (jelly.contraction.y - past.w) / (1.0 + 0.4 * x * span) - 0.22 + 0.4 * x * (random - 0.4));

    float a = 0.08 + 0.075 * span, b = 2.0 + 1.45 * span, c = 1.5 * sin(around) + 3.0 * random - jelly.phase;
    vec3 sideways = cross(jelly.axes[1], outward);
    return root + trailing
        + a * x * (outward * sin(b * x + c) + 0.8 * sideways * sin(0.7 * b * x + c + 5.0 * random));
}
