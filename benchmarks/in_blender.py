"""`in_blender.py FILE RESULT.json FPS FRAME...` writes where Blender puts each armature's bones, with Y up."""

import json
import sys
from pathlib import Path

import bpy


def main(path: str, result: str, fps: str, *frames: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = int(fps)
    is_bvh = path.endswith(".bvh")
    if is_bvh:
        bpy.ops.import_anim.bvh(filepath=path)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
    armatures = [each for each in scene.objects if each.type == "ARMATURE"]
    positions = [{bone.name: [] for bone in armature.pose.bones} for armature in armatures]
    for frame in frames:
        scene.frame_set(int(frame) + is_bvh)  # Blender starts a BVH at frame 1, and a GLB at 0
        for armature, bones in zip(armatures, positions, strict=True):
            for bone in armature.pose.bones:
                x, y, z = armature.matrix_world @ bone.head
                bones[bone.name].append((x, z, -y))
    Path(result).write_text(json.dumps(positions))


if __name__ == "__main__":
    main(*sys.argv[1:])
