from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_cycle():
    graph = grimp.build_graph("viewer", "scenes", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which names the modules
    assert order.index("viewer.motion.clip") < order.index("scenes.dancer.dance")
