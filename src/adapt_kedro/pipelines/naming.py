"""Each pipeline's own names for its nodes and datasets."""

import warnings

from kedro.pipeline import Node, Pipeline

COMPUTE = "params:compute"

warnings.filterwarnings("ignore", "One or more dataset names contain '.'")


def prefixed(name: str, nodes: list[Node], shared: tuple[str, ...] = ()) -> Pipeline:
    """Datasets become `<name>.<table>`, except the `shared` ones. Parameters and `…_input` are common to all.

    A Kedro namespace gives the same names, but kedro-viz draws it as one closed box.
    """

    def is_shared(dataset: str) -> bool:
        return dataset in shared or dataset.startswith("params:") or dataset.endswith("_input")

    def rename(datasets: list[str]) -> list[str]:
        return [each if is_shared(each) else f"{name}.{each}" for each in datasets]

    def outputs(node: Node) -> str | list[str]:
        return rename(node.outputs)[0] if len(node.outputs) == 1 else rename(node.outputs)

    return Pipeline([Node(node.func, rename(node.inputs), outputs(node), name=f"{name}.{node.name}") for node in nodes])
