// The numbers that a frame gives to a vertex shader, four at a time.
uniform sampler2D poses;

vec4 texel(int index) {
    return texelFetch(poses, ivec2(index % POSE_WIDTH, index / POSE_WIDTH), 0);
}
