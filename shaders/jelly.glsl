// The shape of a jellyfish, from its row of the table that scenes/jellyfish/bodies.py fills.
#include "sheet.glsl"
#include "sea.glsl"

uniform ivec2 row_texels;     // a jellyfish's own, then its wake's
uniform vec2 squeeze_shares;  // of the radius that is lost, and the height that is gained
uniform float wake;           // its length, in radii

struct Jelly {
    int row;
    vec3 centre;
    float radius;
    mat3 axes;
    float phase;   // of the tentacles
    vec3 squeeze;  // of the crown, the rim and the skirt
    float presence;
    float height, lobes, reach, seed;
};

Jelly jelly(int index) {
    int row = index * (row_texels.x + row_texels.y);
    vec4 body = texel(row), pose = texel(row + 1), pulse = texel(row + 2), shape = texel(row + 3);
    float seed = texel(row + 9).x, spin = 2.4 * seed + 0.03 * time;
    vec3 across = normalize(cross(pose.xyz, vec3(sin(spin), 0.0, cos(spin))));
    mat3 axes = mat3(across, pose.xyz, cross(across, pose.xyz));
    return Jelly(row, body.xyz, body.w, axes, pose.w, pulse.xyz, pulse.w, shape.x, shape.y, shape.w, seed);
}

// In radii from the centre, `around` in radians and `down` from 0 at the apex to 1 at the margin.
vec3 bell_point(Jelly it, float around, float down) {
    float skirt = smoothstep(0.72, 1.0, down);
    float squeeze = mix(it.squeeze.x, it.squeeze.y, down * down);
    float scallop = skirt * cos(it.lobes * around), sway = skirt * sin(3.0 * around + 1.3 * time + it.seed);
    float angle = down * 1.82 * (1.0 + 0.014 * scallop);
    float radius = sin(angle) * (1.0 - squeeze_shares.x * squeeze * (0.25 + 0.75 * down));
    radius += skirt * skirt * (0.05 + 0.16 * (it.squeeze.y - 1.3 * it.squeeze.z)) + 0.012 * scallop + 0.018 * sway;
    float height = it.height * (cos(angle) * (1.0 + squeeze_shares.y * squeeze) + 0.03 * sway);
    return it.axes * vec3(radius * cos(around), height, radius * sin(around));
}

// So many radii along its recent path: the offset from the centre, and the contraction that it had there.
vec4 wake_at(Jelly it, float radii) {
    float node = clamp(radii / wake, 0.0, 1.0) * float(row_texels.y - 1);
    int first = it.row + row_texels.x, last = row_texels.y - 1, at = int(node);
    float t = node - float(at);
    vec4 a = texel(first + max(at - 1, 0)), b = texel(first + at), c = texel(first + min(at + 1, last));
    a = at == 0 ? 2.0 * b - c : a;
    return mix(mix(a, b, 0.5 + 0.5 * t), mix(b, c, 0.5 * t), t);  // a quadratic spline through the middles
}

// In radii from the centre, at `x` from 0 at the root to 1 at the tip: the wake, plus A x sin(B x + C).
vec3 tentacle_point(Jelly it, float around, float x) {
    float own = hash(around + it.seed), span = it.reach * (0.62 + 0.38 * own);
    vec3 root = bell_point(it, around, 1.0), outward = it.axes * vec3(cos(around), 0.0, sin(around));
    vec4 past = wake_at(it, x * span);
    vec3 trailing = past.xyz - wake_at(it, 0.0).xyz;
    float loose = 1.0 - 1.0 / (1.0 + x * span * x * span * 2.0);
    trailing += outward * loose * (0.3 * (it.squeeze.y - past.w) / (1.0 + 0.4 * x * span) - 0.22 + 0.4 * x * (own - 0.4));

    float a = 0.08 + 0.075 * span, b = 2.0 + 1.45 * span, c = 1.5 * sin(around) + 3.0 * own - it.phase;
    vec3 sideways = cross(it.axes[1], outward);
    return root + trailing + a * x * (outward * sin(b * x + c) + 0.8 * sideways * sin(0.7 * b * x + c + 5.0 * own));
}
