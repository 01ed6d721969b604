from . import runtime

get_device_id = runtime.getDevice


class Device:
    def __init__(self, device=None):
        self.id = runtime.getDevice() if device is None else int(device)
        self._previous = []

    def __int__(self):
        return self.id

    def __eq__(self, other):  # which leaves it unhashable
        return isinstance(other, Device) and self.id == other.id

    def __repr__(self):
        return f"<CUDA Device {self.id}>"

    def __enter__(self):
        self._previous.append(runtime.getDevice())
        return self.use()

    def __exit__(self, *error):
        runtime.setDevice(self._previous.pop())

    def use(self):
        runtime.setDevice(self.id)
        return self

    def synchronize(self):
        with self:
            runtime.deviceSynchronize()

    @property
    def compute_capability(self):
        return "{major}{minor}".format(**runtime.getDeviceProperties(self.id))

    @property
    def mem_info(self):
        with self:
            return runtime.memGetInfo()
