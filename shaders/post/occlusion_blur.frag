// Averages ambient occlusion over four texels each way, but not across an edge in depth.
uniform sampler2D source;

out vec4 pixel;

void main() {
    ivec2 centre = ivec2(gl_FragCoord.xy), last = textureSize(source, 0) - 1;
    float depth = texelFetch(source, centre, 0).y;
    vec2 sum = vec2(0.0);
    for (int tap = 0; tap < 16; tap++) {
        vec2 texel = texelFetch(source, clamp(centre + ivec2(tap & 3, tap >> 2) - 2, ivec2(0), last), 0).xy;
        sum += vec2(texel.x, 1.0) * clamp(2.0 - 50.0 * abs(texel.y / depth - 1.0), 0.0, 1.0);
    }
    pixel = vec4(sum.x / sum.y, depth, 0.0, 0.0);
}
