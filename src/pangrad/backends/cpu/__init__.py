class _B:
    def prepare(self, plan): pass
BACKEND = _B()
