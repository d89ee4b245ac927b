// Hides a wall's fittings from an eye behind that wall, as in a doll's house. The wall itself is culled as a back face.
uniform vec4 wall_plane;  // in set space, positive on the performers' side

bool is_cut_away(vec3 set_eye) {
    return dot(wall_plane, vec4(set_eye, 1.0)) < 0.0;
}
