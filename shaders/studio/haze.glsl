// The studio's background: a dark haze with a glow behind the subject, fixed in screen space.
uniform vec2 resolution;

vec3 haze() {
    vec2 from_glow = (gl_FragCoord.xy / resolution - vec2(0.5, 0.56)) * vec2(1.75, 1.5);
    float glow = max(1.0 - 0.72 * dot(from_glow, from_glow), 0.0);
    return vec3(0.0036, 0.0056, 0.0105) + vec3(0.0125, 0.0200, 0.0340) * glow * glow;
}
