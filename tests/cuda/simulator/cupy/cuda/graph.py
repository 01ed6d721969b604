from .. import simulator


class Graph:
    def __init__(self, recorded, device):
        self._recorded, self._device = recorded, device

    def launch(self, stream=None):
        if self._device != simulator.current.device:
            raise simulator.CUDARuntimeError(1, f"the graph belongs to device {self._device}")
        blocks = [block for _, used in self._recorded for block in used]
        if not all(block.live for block in blocks):
            raise simulator.CUDARuntimeError(700, "the graph uses memory that has been freed")
        simulator.submit(lambda: [work() for work, _ in self._recorded], blocks, "graph_launches", stream)
