// A ribbon's triangle strip, which has already been turned to face the camera.
uniform mat4 view_projection;

in vec3 position;
in vec4 colour;
in float side;  // -1 at one edge, 1 at the other

out vec4 tint;
out float across;

void main() {
    tint = colour;
    across = side;
    gl_Position = view_projection * vec4(position, 1.0);
}
