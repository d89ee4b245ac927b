"""Reads and writes glTF 2.0, with its binary form GLB and its extensions VRM and VRMA.

`animation.read_animation` reads a take, `meshes.read_meshes` a model and `vrm.read_avatar` an avatar.
"""
