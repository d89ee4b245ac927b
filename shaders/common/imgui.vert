// Dear ImGui's vertices: the overlay's shapes and text, and the panels.
uniform vec2 display_size;

in vec2 position;
in vec2 texcoord;
in vec4 colour;

out vec2 uv;
out vec4 tint;

void main() {
    uv = texcoord;
    tint = colour;
    gl_Position = vec4((position / display_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
