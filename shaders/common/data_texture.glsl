// The data texture: a flat array of vec4 that holds a draw call's poses, or a procedural grid's data.
uniform sampler2D data_texture;

vec4 fetch_data(int index) {
    return texelFetch(data_texture, ivec2(index % DATA_WIDTH, index / DATA_WIDTH), 0);
}
